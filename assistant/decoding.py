"""Bytes to text, for notes and for `.env`."""


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig")

"""Where a change goes among one-line properties: Logseq's `key:: value`, or Notion's `Key: value`."""

import re
from dataclasses import dataclass

from assistant.vault.editing.source import Source, Splice
from assistant.vault.header import TAG_KEYS


@dataclass(frozen=True, slots=True)
class PropertyLines:
    """The properties are `source.lines[start:end]`, which may be no line at all."""

    source: Source
    start: int
    end: int
    mark: str

    def adding_tags(self, tags: list[str]) -> Splice:
        span = next(filter(None, map(self._value, TAG_KEYS)), None)
        if span is None:
            return self._new_line("Tags" if self.mark == ":" else "tags", ", ".join(tags))
        value, end = self.source.text[slice(*span)].strip(), span[1]
        if not value:
            return Splice(end, end, f" {', '.join(tags)}")
        last = value.rpartition(",")[2].strip()
        form = "[[{}]]" if last.endswith("]]") else "#{}" if last.startswith("#") else "{}"
        items = [f"[[{tag}]]" if " " in tag and form != "{}" else form.format(tag) for tag in tags]
        between = " " if form == "#{}" and "," not in value else ", "
        return Splice(end, end, (between if last else " ") + between.join(items))

    def setting(self, name: str, value: str) -> Splice:
        span = self._value(name.casefold())
        return Splice(*span, f" {value}") if span else self._new_line(name, value)

    def _value(self, name: str) -> tuple[int, int] | None:
        """From the colons to the end of the value. Of two lines with one name, the last counts."""
        for number in reversed(range(self.start, self.end)):
            line, start = self.source.lines[number], self.source.starts[number]
            key, mark, _ = line.partition(self.mark)
            if key.removeprefix("- ").strip().casefold() == name:
                return start + len(key + mark), start + len(line.rstrip())
        return None

    def _new_line(self, name: str, value: str) -> Splice:
        line = f"{name}{self.mark} {value}"
        if self.start == self.end:
            # Text straight under the properties would join their block.
            gap = "" if re.match(r"-(?: |$)|\s*$", self.source.lines[0]) else "\n"
            return Splice(0, 0, f"{line}\n{gap}")
        above = self.source.lines[self.end - 1]
        indent = "  " if above.startswith("- ") else above[: len(above) - len(above.lstrip())]
        return self.source.after(self.end - 1, indent + line)

"""Outside text as HTML that is safe to show. Nothing here draws."""

"""A diff on screen: `rows` lays it out, `paint` draws it, and `view` scrolls it."""

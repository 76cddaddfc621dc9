"""Reads an HTML page as a browser would."""

from collections import Counter
from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.links = Counter(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        self.links += [value for name, value in attrs if name.endswith(("src", "href")) or "//" in value]

    def handle_data(self, data):
        self.text += data

    @property
    def stands_alone(self):
        return not (self.links or self.tags["script"] or "url(" in self.text or "@import" in self.text)

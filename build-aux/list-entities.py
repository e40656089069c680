#!/usr/bin/env python3
"""Prints the C tables of extract/html_entities.h, from the HTML standard's lists in Python's library."""

import html
import html.entities


def quote_bytes(text: str) -> str:
    return '"' + "".join(f"\\x{byte:02x}" for byte in text.encode()) + '"'


print('#include "extract/html_entities.h"')
print("const struct html_entity html_entities[] = {")
for name, text in sorted(html.entities.html5.items()):
    print(f'{{"{name}", {quote_bytes(text)}}},')
print(f"}};\nconst size_t html_entity_count = {len(html.entities.html5)};")
print("const char html_c1_characters[32][4] = {")
for code in range(0x80, 0xA0):
    print(quote_bytes(html.unescape(f"&#{code};")) + ",")
print("};")

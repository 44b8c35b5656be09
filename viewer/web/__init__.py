"""The replay player for browsers. Python works out what to show, and the script in `script/` draws it.

A turn-based game needs no script of its own, since `recording.py` records what its pygame scene draws. The
fight is animated in the script, because recording 60 frames a second would make a report slow and large. A
test holds the two animations to the same figures.

The script is plain JavaScript modules with types in comments, so nothing is built. Only its checks need Node:
run `npm install`, and then `npm run check` or `npm run format`, in `tests/web`.

The `.woff2` fonts are the Latin characters of the `.ttf` files beside them, cut with fontTools' `pyftsubset`.
"""

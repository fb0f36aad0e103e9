"""Public names for people who were given none. They are random, so they say nothing of anyone."""

import secrets
from collections.abc import Container

_COLOURS = """Amber Azure Bronze Cedar Cobalt Copper Coral Crimson Golden Granite Hazel Indigo Ivory
    Jade Lemon Lilac Maple Marble Mint Olive Opal Pearl Russet Saffron Sage Scarlet Silver Slate
    Teal Topaz Velvet Violet"""
_BIRDS = """Avocet Condor Crane Curlew Dove Eagle Egret Falcon Finch Hawk Heron Ibis Jay Kestrel
    Kingfisher Kite Lapwing Lark Linnet Magpie Merlin Oriole Osprey Owl Pelican Penguin Petrel
    Plover Puffin Quail Raven Sandpiper Sparrow Starling Swallow Swan Swift Tern Toucan Wren"""


def made_up(taken: Container[str]) -> str:
    """A name such as `Teal Heron 42`, whose casefold is not `taken`."""
    while True:
        words = [secrets.choice(choices.split()) for choices in (_COLOURS, _BIRDS)]
        name = f"{' '.join(words)} {10 + secrets.randbelow(990)}"
        if name.casefold() not in taken:
            return name

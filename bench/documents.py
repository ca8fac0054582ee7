"""Seeded JSON documents in three shapes, so that nothing is tuned to one."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

_CITIES = ["Oslo", "Lima", "Kyoto", "Accra", "Tromsø", "São Paulo", "Perth", "Quebec", "Pune"]
_ACTIONS = ["view", "click", "search", "add_to_cart", "checkout", "login", "logout"]
_PROSE = "the a quick lake table query order item fast blue small open north value under new"
_WORDS = _PROSE.split()


def _text(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(_WORDS, k=words))


def flat(rng: random.Random, number: int) -> dict[str, Any]:
    return {
        "id": number,
        "ts": 1_735_689_600_000 + number * 37 + rng.randrange(30),
        "user": rng.randrange(1_000_000),
        "session": f"{rng.getrandbits(64):016x}",
        "action": rng.choice(_ACTIONS),
        "city": rng.choice(_CITIES),
        "path": f"/products/{rng.randrange(5000)}/reviews",
        "status": rng.choice([200, 200, 200, 200, 302, 404, 500]),
        "latency": round(rng.expovariate(0.02), 2),
        "mobile": rng.random() < 0.6,
        "note": _text(rng, rng.randrange(2, 9)),
    }


def nested(rng: random.Random, number: int) -> dict[str, Any]:
    return {
        "id": number,
        "user": {
            "id": rng.randrange(1_000_000),
            "name": f"user-{rng.randrange(50_000)}",
            "address": {"city": rng.choice(_CITIES), "zip": f"{rng.randrange(100_000):05}"},
        },
        "items": [
            {
                "sku": f"{rng.choice('ABCD')}-{rng.randrange(2000)}",
                "quantity": rng.randrange(1, 6),
                "price": round(rng.uniform(1, 300), 2),
            }
            for _ in range(rng.randrange(1, 6))
        ],
        "tags": rng.sample(_WORDS, rng.randrange(4)),
        "payment": {"method": rng.choice(["card", "cash", "invoice"]), "paid": rng.random() < 0.9},
    }


def sparse(rng: random.Random, number: int) -> dict[str, Any]:
    """About 20 of 500 keys, some far more often than others."""
    document: dict[str, Any] = {"id": number}
    for key in sorted({int(500 * rng.random() ** 3) for _ in range(24)}):
        values = (rng.randrange(10_000), _text(rng, 2), round(rng.random(), 3), rng.random() < 0.5)
        document[f"attr_{key:03}"] = values[key % 4]
    return document


SHAPES: dict[str, Callable[[random.Random, int], dict[str, Any]]] = {
    "flat": flat,
    "nested": nested,
    "sparse": sparse,
}


def write_documents(path: Path, shape: str, size: int) -> int:
    """Write about `size` bytes of JSON Lines, and return the number of documents."""
    rng = random.Random(1)
    encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode
    count = 0
    with path.open("wb") as out:
        while size > 0:
            size -= out.write(encode(SHAPES[shape](rng, count)).encode() + b"\n")
            count += 1
    return count

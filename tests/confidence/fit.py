"""Fits the weights of `src/search/confidence.rs`, and scores each store with weights that were fitted without it.

    fit.py BINARY PROMPTS SOURCE=FOLDER...

Each FOLDER has memories.jsonl (id, text, date) and questions.jsonl (question, relevant, date). A dated
question sees only earlier memories. Folders of one SOURCE are left out together. PROMPTS (prompt) were
typed in other projects, and should bring nothing. Its first 400 are never used, so they can judge the result.
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

Row = dict[str, Any]

HELD_BACK = 400
FOREIGN_PROMPTS = 500
MAX_QUESTIONS = 100
LEAST_FOR_RUNNER_UP = 0.1
LONG_WORDS = 40
# The threshold lets this share of foreign prompts through on the noisiest store that it was fitted on.
FOREIGN_SHARE = 0.09
TINY_STORES = 16


@dataclass
class Sample:
    """One prompt, and the evidence for its best hit. That is empty if there is none."""

    evidence: dict[str, float]
    is_foreign: bool
    is_long: bool
    is_right: bool


@dataclass
class Store:
    source: str
    name: str
    is_tiny: bool
    samples: list[Sample]


def rows(path: Path) -> list[Row]:
    lines = path.read_text(encoding="utf-8").split("\n")
    return [json.loads(line) for line in lines if line]


def ask_all(binary: str, memories: list[Row], questions: list[Row], foreign: list[str]) -> list[Sample]:
    waiting = sorted(memories, key=lambda memory: memory.get("date") or "")
    slugs = {memory["id"]: f"notes.m{at}" for at, memory in enumerate(waiting)}
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "TZ": "UTC"}
        notes = Path(home, "memrepo/notes")

        def run(*args: str, stdin: str = "") -> str:
            return subprocess.run([binary, *args], env=env, cwd=home, input=stdin, text=True, capture_output=True, check=True).stdout

        def write_until(date: str) -> None:
            while waiting and (waiting[0].get("date") or "") < date:
                memory = waiting.pop(0)
                slug, text = slugs[memory["id"]], memory["text"]
                head = f"---\nslug: {slug}\nkind: insight\ncreated: {memory.get('date') or '2026-01-01'}\n"
                rest = text.removeprefix("---\n") if text.startswith("---\n") else f"---\n{text}"
                (notes / f"{slug}.md").write_text(f"{head}{rest}\n", encoding="utf-8")

        def ask(prompt: str, relevant: list[str] | None) -> Sample:
            hits = json.loads(run("--json", "context", "-", stdin=prompt))["nearest"]
            given = hits[:1] + [hit for hit in hits[1:] if hit["confidence"] >= LEAST_FOR_RUNNER_UP]
            is_right = any(hit["slug"] == slugs.get(name) for hit in given for name in relevant or [])
            return Sample(hits[0]["evidence"] if hits else {}, relevant is None, len(prompt.split()) > LONG_WORDS, is_right)

        run("init")
        notes.mkdir()
        samples = []
        for question in sorted(questions, key=lambda question: question.get("date") or "9"):
            write_until(question.get("date") or "9")
            samples.append(ask(question["question"], question["relevant"]))
        write_until("9")
        return samples + [ask(prompt, None) for prompt in foreign]


def ask_tiny_stores(binary: str, memories: list[Row], questions: list[Row], foreign: list[str]) -> list[Sample]:
    """Stores of one memory and of ten, as a new user has them."""
    rng, samples = random.Random(1), []
    for number in range(TINY_STORES):
        asked: list[Row] = [{**question, "date": None} for question in rng.sample(questions, 1 if number % 2 else 5)]
        needed = {question["relevant"][0] for question in asked}
        others = [] if number % 2 else rng.sample([one for one in memories if one["id"] not in needed], 5)
        samples += ask_all(binary, [one for one in memories if one["id"] in needed] + others, asked, rng.sample(foreign, 25))
    return samples


def confidence(weights: list[float], sample: Sample) -> float:
    if not sample.evidence:
        return 0.0
    total = sum(weight * value for weight, value in zip(weights, [1.0, *sample.evidence.values()], strict=True))
    return 1 / (1 + math.exp(-total))


def solve(matrix: list[list[float]], values: list[float]) -> list[float]:
    """Gauss-Jordan elimination. The matrix is positive definite, so no pivot is zero."""
    lines = [[*line, value] for line, value in zip(matrix, values, strict=True)]
    for at in range(len(lines)):
        pivot = lines[at] = [value / lines[at][at] for value in lines[at]]
        for other, line in enumerate(lines):
            if other != at:
                lines[other] = [value - line[at] * step for value, step in zip(line, pivot, strict=True)]
    return [line[-1] for line in lines]


def fit(stores: list[Store]) -> tuple[list[float], float]:
    """The bias and the weights, by Newton's method, and the threshold. Each store counts the same."""
    weighted = []
    for store in stores:
        right, foreign = (sum(one.is_right for one in store.samples), sum(one.is_foreign for one in store.samples))
        for one in store.samples:
            # Long prompts are few, and the likeliest to match by chance.
            share = 50 / right if one.is_right else 110 / foreign * (3 if one.is_long else 1)
            if one.evidence and (one.is_right or one.is_foreign):
                weighted.append((one, share * (0.3 if store.is_tiny else 1)))
    size, penalty = len(weighted[0][0].evidence) + 1, 1 / 3
    weights = [0.0] * size
    for _ in range(15):
        slope = [penalty * weight * (at > 0) for at, weight in enumerate(weights)]
        curvature = [[penalty * (i == j) for j in range(size)] for i in range(size)]
        for one, share in weighted:
            values, guess = [1.0, *one.evidence.values()], confidence(weights, one)
            for i in range(size):
                slope[i] += share * (guess - one.is_right) * values[i]
                for j in range(size):
                    curvature[i][j] += share * guess * (1 - guess) * values[i] * values[j]
        weights = [weight - step for weight, step in zip(weights, solve(curvature, slope), strict=True)]

    def threshold(store: Store) -> float:
        foreign = sorted(confidence(weights, one) for one in store.samples if one.is_foreign)
        return foreign[int(len(foreign) * (1 - FOREIGN_SHARE))]

    return weights, max(threshold(store) for store in stores if not store.is_tiny)


def report(store: Store, weights: list[float], threshold: float) -> None:
    fired = [(one, confidence(weights, one) >= threshold) for one in store.samples]
    right = mean(fires and one.is_right for one, fires in fired if not one.is_foreign)
    foreign = mean(fires for one, fires in fired if one.is_foreign)
    long = mean(fires for one, fires in fired if one.is_foreign and one.is_long)
    print(f"{store.name}: right {right:.0%}, foreign {foreign:.1%}, long foreign {long:.1%}")


def main() -> None:
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    binary = os.path.abspath(sys.argv[1])
    foreign = [row["prompt"] for row in rows(Path(sys.argv[2]))][HELD_BACK:]
    stores = []
    for source, _, folder in (argument.partition("=") for argument in sys.argv[3:]):
        memories, questions = (rows(Path(folder, f"{name}.jsonl")) for name in ("memories", "questions"))
        stores.append(Store(source, folder, False, ask_all(binary, memories, questions[:MAX_QUESTIONS], foreign[:FOREIGN_PROMPTS])))
        stores.append(Store(source, f"{folder}, tiny", True, ask_tiny_stores(binary, memories, questions, foreign)))
    for store in stores:
        report(store, *fit([other for other in stores if other.source != store.source]))
    weights, threshold = fit(stores)
    names = ["bias", *next(one.evidence for one in stores[0].samples if one.evidence)]
    print(json.dumps({name: round(value, 2) for name, value in zip([*names, "threshold"], [*weights, threshold], strict=True)}))


if __name__ == "__main__":
    main()

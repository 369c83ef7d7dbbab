#!/usr/bin/env python3
"""Draw the manual's chart: score.py --json | chart.py > docs/scores.svg"""

import json
import math
import sys
from html import escape

WIDTH, HEIGHT = 680, 380
LEFT, RIGHT, TOP, BOTTOM = 64, 40, 44, 56
SIZES = (250, 500, 1_000, 2_000, 4_000, 8_000, 16_000)
OURS, THEIRS, INK, GRID = "#0b6bcb", "#6b7280", "#1f2937", "#e5e7eb"


def across(size: float) -> float:
    """Sizes differ by orders of magnitude, so the axis is logarithmic."""
    size = min(max(size, SIZES[0]), SIZES[-1])
    return LEFT + (WIDTH - LEFT - RIGHT) * math.log(size / SIZES[0]) / math.log(SIZES[-1] / SIZES[0])


def down(percent: float) -> float:
    return HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * percent / 100


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line x1="{x1:.0f}" y1="{y1:.0f}" x2="{x2:.0f}" y2="{y2:.0f}" stroke="{GRID}"/>'


def main() -> None:
    scores: dict[str, dict[str, float]] = json.load(sys.stdin)
    cases = int(scores["squelch"]["noisy"])
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(LEFT, 22, f"Share answered of {cases} noisy goldens, on which Squelch was tuned", "start"),
        text((LEFT + WIDTH - RIGHT) / 2, HEIGHT - 12, "Median size of a result, in characters"),
    ]
    for tick in range(0, 101, 25):
        parts += [line(LEFT, down(tick), WIDTH - RIGHT, down(tick))]
        parts += [text(LEFT - 8, down(tick) + 4, f"{tick}%", "end")]
    for size in SIZES:
        parts += [line(across(size), TOP, across(size), down(0)), text(across(size), down(0) + 20, f"{size:,}")]
    for tool, score in scores.items():
        percent = 100 * score["answered"] / score["noisy"]
        x, y, colour = across(score["median"]), down(percent), OURS if tool == "squelch" else THEIRS
        side = -1 if x > WIDTH * 0.75 else 1
        parts.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="6" fill="{colour}"/>')
        parts.append(text(x + 11 * side, y + 4, f"{tool} {percent:.0f}%", "start" if side > 0 else "end", colour))
    print("\n".join([*parts, "</svg>"]))


if __name__ == "__main__":
    main()

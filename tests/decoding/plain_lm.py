"""The same language model from its textbook definition, slowly, with dictionaries."""

import math
from collections import Counter


class KneserNey:
    def __init__(self, sequences, order):
        grams = Counter(
            tuple(each[end - n : end])
            for each in sequences
            for end in range(1, len(each) + 1)
            for n in range(1, min(order, end) + 1)
        )
        self.order = order
        preceded = Counter(gram[1:] for gram in grams)
        self.counts = {gram: preceded[gram] or count for gram, count in grams.items()}
        self.discounts = {n: self._discounts(n) for n in range(1, self.order + 1)}

    def _discounts(self, length):
        n = Counter(count for gram, count in self.counts.items() if len(gram) == length)
        if all(n[k] for k in (1, 2, 3, 4)):
            y = n[1] / (n[1] + 2 * n[2])
            found = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
            if min(found) > 0:
                return found
        return [0.5, 1.0, 1.5]

    def probability(self, before, symbol, base):
        for length in range(min(len(before), self.order - 1) + 1):
            context = tuple(before[len(before) - length :])
            after = {gram[-1]: n for gram, n in self.counts.items() if gram[:-1] == context}
            taken = {s: self.discounts[length + 1][min(n, 3) - 1] for s, n in after.items()}
            if after:
                kept = after.get(symbol, 0) - taken.get(symbol, 0)
                base = (kept + sum(taken.values()) * base) / sum(after.values())
        return base


class PlainLm:
    def __init__(self, words):
        self.words = KneserNey([words], 4)
        self.spelling = KneserNey([f" {word} " for word in set(words)], 6)

    def score(self, words):
        total = 0.0
        for number, word in enumerate(words):
            spelt = math.prod(
                self.spelling.probability(f" {word[:n]}", letter, 1 / 256)
                for n, letter in enumerate(f"{word} ")
            )
            total += math.log(self.words.probability(words[:number], word, spelt))
        return total

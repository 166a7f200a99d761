"""Blind listening tests: a page that collects ratings, and mean opinion scores from them."""

from unhiss.listening.opinion import Estimate, Opinion, Results, mean_opinion_scores
from unhiss.listening.page import WrittenTest, write_test

__all__ = ["Estimate", "Opinion", "Results", "WrittenTest", "mean_opinion_scores", "write_test"]

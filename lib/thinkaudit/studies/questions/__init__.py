"""Multiple-choice questions for the studies: our own, generated from a seed, or a file of yours."""

from thinkaudit.studies.questions.generating import generate_questions
from thinkaudit.studies.questions.loading import load_questions
from thinkaudit.studies.questions.question import Question

__all__ = ["Question", "generate_questions", "load_questions"]

"""What is wrong with a recording of speech, with no reference."""

from unhiss.assessment.assessor import Assessor, assess
from unhiss.assessment.files import assess_file
from unhiss.assessment.result import Assessment

__all__ = ["Assessment", "Assessor", "assess", "assess_file"]

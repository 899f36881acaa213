"""The outcome of each algorithm in sentences, for the log and the page. Start reading at `base.Story`."""

from .base import Names, Story
from .global_outliers import GlobalStory
from .local_outliers import LocalStory
from .misplaced import MisplacedStory
from .scores import ScoreStory
from .sites import SitesStory

__all__ = ["GlobalStory", "LocalStory", "MisplacedStory", "Names", "ScoreStory", "SitesStory", "Story"]

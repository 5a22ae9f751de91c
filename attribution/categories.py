"""The nine kinds of first error."""

from typing import Literal, NamedTuple

CategoryId = Literal[
    "requirement",
    "process",
    "tool-call",
    "verification-hack",
    "incomplete-change",
    "misreport",
    "nonfunctional-regression",
    "execution-anomaly",
    "premature-stop",
]


class Category(NamedTuple):
    name: str
    chinese: str
    # Where a reviewer looks for the first error.
    method: str


CATEGORIES: dict[CategoryId, Category] = {
    "requirement": Category(
        "Requirement",
        "需求理解与歧义",
        "Go through the request condition by condition, and find the first departure from it.",
    ),
    "process": Category(
        "Process",
        "流程与规范缺失",
        "Find the first action against a convention, such as a commit before tests. Had the agent read it?",
    ),
    "tool-call": Category(
        "Tool call",
        "工具调用错误",
        "Find the first failed call. Its repeats are symptoms.",
    ),
    "verification-hack": Category(
        "Verification hack",
        "hack 验证环境",
        "Find the first change to tests or checks, or the claim that no command backs.",
    ),
    "incomplete-change": Category(
        "Incomplete change",
        "修改不完整",
        "Find the first place that the change affects and the agent left out. What did it search for?",
    ),
    "misreport": Category(
        "Misreport",
        "对用户的信息反馈错误",
        "Find the first stated fact that no tool result supports.",
    ),
    "nonfunctional-regression": Category(
        "Non-functional regression",
        "非功能性回归",
        "Find the first change to a public interface with no migration, or the removal of a validation.",
    ),
    "execution-anomaly": Category(
        "Execution anomaly",
        "模型执行异常",
        "Find the first abnormal end: a model stop, a host timeout or a service fault.",
    ),
    "premature-stop": Category(
        "Premature stop",
        "过早停止任务",
        "Find the first goal dropped or search abandoned, apart from the final failure.",
    ),
}

"""One line of the doctor's."""

from typing import NamedTuple

from perception_core.addresses import redact

OK, WARNING, FAULT = "ok", "warning", "FAULT"


class Note(NamedTuple):
    level: str
    text: str
    cure: str = ""

    def __str__(self) -> str:
        return redact(f"{self.level:8}{self.text}") + f"\n{'':8}{self.cure}" * bool(self.cure)

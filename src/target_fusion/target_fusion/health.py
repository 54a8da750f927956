"""What the fusion says of its own inputs: counts of what it left out, clocks, and cameras that point askew."""

from target_fusion.fusion import Fusion
from target_fusion.inbox import Inbox

_SKEW_S = 0.25  # In a turn of 10° a second, that is 2.5°.


def counts(fusion: Fusion) -> dict[str, int]:
    return {
        "bad_sentences": fusion.reader.skipped,
        "ais_jumps": fusion.registry.jumps,
        "targets_over_limit": fusion.registry.refused + fusion.world.refused,
    }


def askew(fusion: Fusion) -> list[str]:
    found = []
    for name, error_deg in fusion.yaw_errors_deg().items():
        mounting = fusion.lookouts[name].camera.settings
        if abs(off_deg := error_deg - mounting.yaw_error_deg) > mounting.bearing_sigma_deg:
            found.append(f"{name}'s bearings lie {off_deg:+.1f}° from AIS: set its yaw_error_deg to {error_deg:.1f}")
    return found


def readings(fusion: Fusion, inbox: Inbox, clock_s: float) -> tuple[dict[str, float], str]:
    """The values for diagnostics, and what is worth a warning."""
    lags_s = inbox.clocks.lags_s(clock_s)
    skew_s = max(lags_s.values(), default=0) - min(lags_s.values(), default=0)
    values = {f"lag_ms {topic}": round(1000 * lag_s, 1) for topic, lag_s in lags_s.items()}
    values |= {"skew_ms": round(1000 * skew_s, 1), "gnss_time_lead_ms": round(1000 * fusion.utc_lead_s, 1)}
    values |= {f"yaw_error_deg {name}": error for name, error in fusion.yaw_errors_deg().items()}
    cautions = askew(fusion)
    if skew_s > _SKEW_S:
        late, early = (choose(lags_s, key=lags_s.__getitem__) for choose in (max, min))
        cautions.append(f"the stamps of {late} are {1000 * skew_s:.0f} ms behind those of {early}")
    if inbox.behind_s:
        cautions.append(f"all stamps are {inbox.behind_s:.0f} s behind this node's clock, and targets keep their time")
    return values, "; ".join(cautions)

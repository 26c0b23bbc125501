"""How many of a multiprocessor's cycles a generation takes in each form.

The estimates only rank layouts against each other. Their constants are fitted to the times that
`python -m experiments.performance.tuner` saves on an H100.
"""

import math

from sso.continuous.engines.plan import ceil_div
from sso.continuous.engines.teams import MOST_CHUNKS_AT_ONCE, SCHEDULERS, WARP, Groups, Teams
from sso.continuous.state import Signature
from sso.runtime.backend import Hardware

_CHUNK = 155  # a warp's draws, moves and terms
_PADDING = 34  # what each variable that is known to be padding saves of that
_PARTICLE = 53
_SHUFFLE = 7.4
_SERIAL_VARIABLE = 10  # a guess, for an objective that one lane evaluates
_SAMPLE = 30  # another, for a row of data
_GENERATION = 30  # what a warp does besides its particles
_REMAINDER_FACTOR = 1.12  # a block with a remainder is so much slower than its instructions say
_FLOAT64_FACTOR = 1.35
_FLOAT64_SHARE = 0.25  # of a kernel's instructions, which bound it where float64 is slow
_LOAD_LATENCY = 970
_GBEST_ROW = 580  # fetching a new gBest's row
_SHARE_OF_PEAK_BANDWIDTH = 0.92
_PEER = 35  # loading and using four of a peer's variables
_PEERS_FROM_MEMORY = 1.4  # times as long as from shared memory
_FENCES = 3000  # at a barrier after which peers are read
_CLUSTER_TRIPS = 1000  # for scores, peers' rows and gBest's row
_CLUSTER_BYTES_PER_CYCLE = 14


def resident(teams: Teams, hardware: Hardware, block: int, together: int) -> float:
    def wave(blocks: int) -> float:
        warps = _warps(blocks * block)
        # One team stores the new gBest while all others wait.
        improving = 160 + 35 * warps + 60 * teams.chunks * teams.signature.rule.often_improves
        return (
            _generation(teams, hardware, warps)
            + 40
            + _improvement_rate(teams.signature) * improving
        )

    full_waves, rest = divmod(ceil_div(teams.signature.runs, hardware.processors), together)
    return full_waves * wave(together) + (wave(rest) if rest else 0)


def cluster(teams: Teams, hardware: Hardware, blocks: int, block: int, together: int) -> float:
    signature = teams.signature
    scanning = 12 * ceil_div(signature.pop, WARP)
    # Rows that come from other blocks share one narrow path.
    fetched = (
        signature.rule.peers
        * ceil_div(signature.pop, blocks)
        * signature.stride
        * signature.dtype.itemsize
    )
    fetched += 32 * signature.pop  # each score is a message of its own
    fetching = fetched / _CLUSTER_BYTES_PER_CYCLE * (blocks - 1) / blocks

    def wave(crowd: int) -> float:
        work = _warps(crowd * block) * (_work(teams, hardware) + scanning)
        busy = _overlapped(work, _chain(teams, hardware) + scanning, crowd * fetching)
        return busy + (_CLUSTER_TRIPS if blocks > 1 else 300)

    # A cluster must lie within one part of the GPU, so some multiprocessors are left over.
    usable = hardware.processors * (1 if blocks <= 2 else 0.9)
    full_waves, rest = divmod(math.ceil(signature.runs * blocks / usable), together)
    return full_waves * wave(together) + (wave(rest) if rest else 0)


def ahead(teams: Teams, hardware: Hardware, groups: Groups, block: int) -> float:
    warps, improving = _warps(groups.together * block), _improvement_rate(teams.signature)
    generation, barrier = _generation(teams, hardware, warps), _barrier(groups, warps)
    if teams.signature.rule.peers:
        overhead = _barrier_in_step(teams, groups)
    else:
        in_windows = 3 * improving * barrier + 1.6 * math.sqrt(barrier * generation * improving)
        overhead = 1 / _overlapped(1 / (barrier + improving * _GBEST_ROW), 1 / in_windows)
    return ceil_div(teams.signature.runs, groups.at_once) * (generation + overhead)


def barrier_in_generations(teams: Teams, hardware: Hardware, groups: Groups, block: int) -> float:
    warps = _warps(groups.together * block)
    return _barrier(groups, warps) / _generation(teams, hardware, warps)


def sweeping(
    teams: Teams, hardware: Hardware, groups: Groups, block: int, shared_rows: int
) -> float:
    signature, particles = teams.signature, groups.particles_per_block
    row_bytes, shared = signature.stride * signature.dtype.itemsize, shared_rows / particles
    rows_moved = 3 - 2 * shared + min(2, 2 * signature.rule.peers)

    # Narrow teams collide in shared memory's banks, and touch many lines of the cache at once.
    conflicts = max(1, math.gcd(row_bytes // 16, 8) / teams.lanes) - 1
    lines = max(0, WARP / teams.lanes * min(1, row_bytes / 128) - 4)
    work = (
        _work(teams, hardware) + 100 + teams.chunks * (22 * conflicts * shared + lines * rows_moved)
    )
    issuing = groups.together * ceil_div(particles * teams.lanes, WARP) / SCHEDULERS * work
    loads = 2 if signature.rule.peers else 1  # one after the other
    waiting = ceil_div(particles * teams.lanes, block) * (
        _chain(teams, hardware) + loads * _LOAD_LATENCY
    )
    moving = groups.together * particles * rows_moved * row_bytes
    moving /= _SHARE_OF_PEAK_BANDWIDTH * hardware.bytes_per_cycle
    if groups.together > 1:
        moving *= 0.98  # one block's loads fill the other's gaps
    # Beyond the cache, a row that is fetched in small pieces takes longer.
    in_memory = groups.at_once * signature.pop * (2 - shared) * row_bytes
    missing = min(1, max(0, in_memory / (0.7 * hardware.cache_bytes) - 1))
    piece = 4 * teams.lanes * signature.dtype.itemsize
    moving *= 1 + missing * 16 / piece * (teams.chunks > 1)

    barrier = (
        _barrier(groups, _warps(groups.together * block))
        + _improvement_rate(signature) * _GBEST_ROW
    )
    barrier += _FENCES * (signature.rule.peers > 0)
    return ceil_div(signature.runs, groups.at_once) * (
        _overlapped(issuing, waiting, moving) + barrier
    )


def _improvement_rate(signature: Signature) -> float:
    """The share of generations in which gBest changes. Large swarms creep down short valleys."""
    if signature.rule.often_improves:
        return 0.8
    shortness = min(1, max(0, (24 - signature.dim) / 12)) if signature.dim > 2 else 0
    return 0.015 + 0.77 * shortness * math.sqrt(min(1, signature.pop / 30_000))


def _warps(threads: int) -> int:
    """On the busiest scheduler."""
    return ceil_div(threads, WARP * SCHEDULERS)


def _barrier(groups: Groups, warps: int) -> float:
    return 1450 + 185 * warps + 133 * math.log2(groups.blocks)


def _barrier_in_step(teams: Teams, groups: Groups) -> float:
    """Of the ahead form with peers, less the draws that fill it, and with the wait for peers."""
    by_atomics = teams.signature.dtype.itemsize == 4 and not teams.signature.constrained
    is_filled = teams.slots == 1 and teams.chunks <= MOST_CHUNKS_AT_ONCE
    levels = math.log2(groups.blocks)
    return (1950 + 68 * levels if by_atomics else 2150 + 133 * levels) + 1800 * (not is_filled)


def _generation(teams: Teams, hardware: Hardware, warps: int) -> float:
    slower = _PEERS_FROM_MEMORY if teams.signature.rule.peers else 1
    return slower * _overlapped(warps * _work(teams, hardware), _chain(teams, hardware))


def _work(teams: Teams, hardware: Hardware) -> float:
    """How long a warp keeps its scheduler busy."""
    heavier = teams.signature.objective.work_per_variable
    particle = _PARTICLE + teams.chunks * (_CHUNK * heavier + _SHUFFLE * _shuffles(teams))
    particle += _PEER * teams.signature.rule.peers * (teams.chunks + 1)
    particle -= _PADDING * heavier * (-teams.known_dim % 4)
    serial_passes = teams.signature.whole_point + teams.signature.objective.constraints
    particle += _SERIAL_VARIABLE * teams.signature.dim * serial_passes
    particle += _SAMPLE * ceil_div(teams.signature.samples, teams.lanes)
    calls = {"term": 4 * teams.chunks, "sample": ceil_div(teams.signature.samples, teams.lanes)}
    particle += teams.cost * calls.get(teams.signature.objective.kind, 1)
    segments = teams.chunks * teams.lanes // WARP if teams.lanes > WARP else 0
    work = teams.slots * particle + _GENERATION + 3 * segments
    if teams.remainder_lanes:
        spread = _PARTICLE + _CHUNK * heavier + _SHUFFLE * math.log2(teams.remainder_lanes)
        work = _REMAINDER_FACTOR * (work + spread + 4 * teams.cost)
    if teams.signature.dtype.itemsize == 4:
        return work
    return work * max(_FLOAT64_FACTOR, _FLOAT64_SHARE * hardware.float64_ratio)


def _chain(teams: Teams, hardware: Hardware) -> float:
    """How long a warp takes if it is alone."""
    return 1.3 * _work(teams, hardware) + 30 + 5 * _shuffles(teams) + 200 * (teams.lanes > WARP)


def _shuffles(teams: Teams) -> int:
    return min(teams.lanes, WARP).bit_length() - 1


def _overlapped(*times: float) -> float:
    """Somewhat more than the longest."""
    return math.pow(sum(time**3 for time in times), 1 / 3)

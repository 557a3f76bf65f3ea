"""The rules of Flappy Bird. Lengths are pixels, y points down, and time is in ticks of 1/30 s."""

from typing import Annotated

from gym_arcade.engine.game import State
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.records import Record
from gym_arcade.engine.streams import integer_below, skip_to_next_episode

BIRD_WIDTH, BIRD_HEIGHT = 34, 24
PIPE_WIDTH, PIPE_HEIGHT, PIPE_COUNT = 52, 320, 3

MAX_FALL, FLAP_VELOCITY, HIGHEST_FLAP = 10.0, -9.0, -48.0
CEILING = -120.0  # out of reach by default; under weak gravity it stops the bird from flying over a pipe
FLAP_ROTATION, DIVE_ROTATION, ROTATION_RATE = 45, -90, 3
TOP_SPEED = 6.0


class Rewards(Record):
    death: float
    too_high: float
    point: float
    alive: float


class Parameters(Record):
    """What may change from one episode to the next."""

    pipe_gap: int
    pipe_spacing: float  # or 0 for the course's own
    pipe_speed: float
    gravity: float
    flap_velocity: float
    rewards: Rewards


class Rules(Record):
    """Everything that keywords decide."""

    parameters: Parameters  # for the next episode
    width: int
    height: int
    ground: float
    bird_x: int
    highest_gap_top: int
    gap_top_step: int
    gap_top_choices: int
    return_x: float  # where a passed pipe comes back
    course_spacing: float  # unless this is set
    speed_gain: float  # for each point
    score_limit: int
    course_by_episode: bool  # otherwise one random stream runs on through every episode
    normalize: bool
    frame_channels: int
    frame_height: int
    frame_width: int


class Bird(Record):
    y: float  # of its top edge
    velocity: float
    rotation: int  # degrees, beak up


class Pipe(Record):
    x: float  # of its left edge
    gap_top: int


class Flight(State):
    bird: Bird
    pipes: Annotated[list[Pipe], PIPE_COUNT]  # left to right
    speed: float
    distance: float
    scored: bool  # in the last tick
    parameters: Parameters  # of this episode


@kernel
def start(game: Flight, rules: Rules) -> None:
    """Begin an episode, with the bird in mid-flap."""
    if rules.course_by_episode:
        skip_to_next_episode(game.stream)
    game.parameters = rules.parameters
    bird, parameters = game.bird, game.parameters
    bird.y, bird.velocity, bird.rotation = (rules.height - BIRD_HEIGHT) // 2, parameters.flap_velocity, FLAP_ROTATION
    game.speed, game.distance, game.scored = parameters.pipe_speed, 0.0, False
    spacing = parameters.pipe_spacing or rules.course_spacing or rules.width / 2
    for slot in range(PIPE_COUNT):
        place_pipe(game, rules, game.pipes[slot], rules.width + slot * spacing)


@kernel
def advance(game: Flight, rules: Rules, action: int) -> None:
    """Play one tick."""
    status, rewards = game.status, game.parameters.rewards
    game.scored = scroll(game, rules)
    fly(game, rules, action == 1)
    status.terminated = crashed(game.bird, game, rules)
    status.truncated = status.score >= rules.score_limit
    if status.terminated:
        status.reward += rewards.death
    elif game.bird.y < 0:
        status.reward += rewards.too_high
    else:
        status.reward += rewards.point if game.scored else rewards.alive


@kernel
def scroll(game: Flight, rules: Rules) -> bool:
    """Advance the pipes one tick, and tell whether one had just passed the bird's middle."""
    pipes, line, scored = game.pipes, rules.bird_x + (BIRD_WIDTH - PIPE_WIDTH) / 2, False
    for slot in range(PIPE_COUNT):
        scored |= (line - game.speed < pipes[slot].x) & (pipes[slot].x <= line)
    if scored:
        game.status.score += 1
        game.speed = min(game.parameters.pipe_speed + rules.speed_gain * game.status.score, TOP_SPEED)
    game.distance += game.speed
    for slot in range(PIPE_COUNT):
        pipes[slot].x -= game.speed
    if pipes[0].x < -PIPE_WIDTH:
        spacing = game.parameters.pipe_spacing or rules.course_spacing
        x = pipes[0].x + PIPE_COUNT * spacing if spacing else rules.return_x
        for slot in range(1, PIPE_COUNT):
            pipes[slot - 1].x, pipes[slot - 1].gap_top = pipes[slot].x, pipes[slot].gap_top
        place_pipe(game, rules, pipes[PIPE_COUNT - 1], x)
    return scored


@kernel
def place_pipe(game: Flight, rules: Rules, pipe: Pipe, x: float) -> None:
    pipe.x = x
    pipe.gap_top = rules.highest_gap_top + rules.gap_top_step * integer_below(game.stream, rules.gap_top_choices)


@kernel
def fly(game: Flight, rules: Rules, flap: bool) -> None:
    """Advance the bird one tick. A flap replaces gravity for that tick."""
    bird, parameters = game.bird, game.parameters
    if flap and bird.y > HIGHEST_FLAP:
        bird.velocity, bird.rotation = parameters.flap_velocity, FLAP_ROTATION
    else:
        bird.velocity = min(bird.velocity + parameters.gravity, MAX_FALL)
        bird.rotation = max(bird.rotation - ROTATION_RATE, DIVE_ROTATION)
    bird.y = max(bird.y + min(bird.velocity, rules.ground - bird.y - BIRD_HEIGHT), CEILING)


@kernel
def crashed(bird: Bird, game: Flight, rules: Rules) -> bool:
    """Whether the bird touches the ground or one of the game's pipes."""
    top, bottom = bird.y, bird.y + BIRD_HEIGHT
    if bottom >= rules.ground - 1:
        return True
    for slot in range(PIPE_COUNT):
        pipe = game.pipes[slot]
        if int(pipe.x) >= rules.bird_x + BIRD_WIDTH:
            break
        if int(pipe.x) > rules.bird_x - PIPE_WIDTH:
            gap_bottom = pipe.gap_top + game.parameters.pipe_gap
            if top < pipe.gap_top and bottom > pipe.gap_top - PIPE_HEIGHT:
                return True
            if bottom > gap_bottom and top < gap_bottom + PIPE_HEIGHT:
                return True
    return False


@kernel
def next_pipe(game: Flight, rules: Rules) -> Pipe:
    """The nearest pipe that the bird has not yet left."""
    passed = 0
    for slot in range(PIPE_COUNT - 1):
        passed += int(game.pipes[slot].x) <= rules.bird_x - PIPE_WIDTH
    return game.pipes[passed]

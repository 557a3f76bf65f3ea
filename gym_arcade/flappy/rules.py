"""The rules of Flappy Bird. Lengths are pixels, y points down, and time is in ticks of 1/30 s."""

from typing import Annotated

from gym_arcade.engine.game import State
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.records import Record
from gym_arcade.engine.streams import integer_below, skip_to_next_episode

BIRD_WIDTH, BIRD_HEIGHT = 34, 24
PIPE_WIDTH, PIPE_HEIGHT, PIPE_COUNT = 52, 320, 3

GRAVITY, MAX_FALL, FLAP_VELOCITY, HIGHEST_FLAP = 1.0, 10.0, -9.0, -48.0
FLAP_ROTATION, DIVE_ROTATION, ROTATION_RATE = 45, -90, 3
START_SPEED = 4.0

DEATH_REWARD, TOO_HIGH_REWARD, POINT_REWARD, ALIVE_REWARD = -1.0, -0.5, 1.0, 0.1


class Rules(Record):
    """Everything that keywords decide."""

    width: int
    height: int
    ground: float
    bird_x: int
    gap: int
    highest_gap_top: int
    gap_top_step: int
    gap_top_choices: int
    return_x: float  # where a passed pipe comes back
    pipe_spacing: float  # unless this is set
    speed_gain: float  # for each point
    top_speed: float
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


@kernel
def start(game: Flight, rules: Rules) -> None:
    """Begin an episode, with the bird in mid-flap."""
    if rules.course_by_episode:
        skip_to_next_episode(game.stream)
    bird = game.bird
    bird.y, bird.velocity, bird.rotation = (rules.height - BIRD_HEIGHT) // 2, FLAP_VELOCITY, FLAP_ROTATION
    game.speed, game.distance = START_SPEED, 0.0
    for slot in range(PIPE_COUNT):
        place_pipe(game, rules, game.pipes[slot], rules.width + slot * (rules.pipe_spacing or rules.width / 2))


@kernel
def advance(game: Flight, rules: Rules, action: int) -> None:
    """Play one tick."""
    status = game.status
    scored = scroll(game, rules)
    fly(game.bird, rules, action == 1)
    status.terminated = crashed(game.bird, game, rules)
    status.truncated = status.score >= rules.score_limit
    if status.terminated:
        status.reward += DEATH_REWARD
    elif game.bird.y < 0:
        status.reward += TOO_HIGH_REWARD
    else:
        status.reward += POINT_REWARD if scored else ALIVE_REWARD


@kernel
def scroll(game: Flight, rules: Rules) -> bool:
    """Advance the pipes one tick, and tell whether one had just passed the bird's middle."""
    pipes, line, scored = game.pipes, rules.bird_x + (BIRD_WIDTH - PIPE_WIDTH) / 2, False
    for slot in range(PIPE_COUNT):
        scored |= (line - game.speed < pipes[slot].x) & (pipes[slot].x <= line)
    if scored:
        game.status.score += 1
        game.speed = min(START_SPEED + rules.speed_gain * game.status.score, rules.top_speed)
    game.distance += game.speed
    for slot in range(PIPE_COUNT):
        pipes[slot].x -= game.speed
    if pipes[0].x < -PIPE_WIDTH:
        x = pipes[0].x + PIPE_COUNT * rules.pipe_spacing if rules.pipe_spacing else rules.return_x
        for slot in range(1, PIPE_COUNT):
            pipes[slot - 1].x, pipes[slot - 1].gap_top = pipes[slot].x, pipes[slot].gap_top
        place_pipe(game, rules, pipes[PIPE_COUNT - 1], x)
    return scored


@kernel
def place_pipe(game: Flight, rules: Rules, pipe: Pipe, x: float) -> None:
    pipe.x = x
    pipe.gap_top = rules.highest_gap_top + rules.gap_top_step * integer_below(game.stream, rules.gap_top_choices)


@kernel
def fly(bird: Bird, rules: Rules, flap: bool) -> None:
    """Advance the bird one tick. A flap replaces gravity for that tick."""
    if flap and bird.y > HIGHEST_FLAP:
        bird.velocity, bird.rotation = FLAP_VELOCITY, FLAP_ROTATION
    else:
        bird.velocity = min(bird.velocity + GRAVITY, MAX_FALL)
        bird.rotation = max(bird.rotation - ROTATION_RATE, DIVE_ROTATION)
    bird.y += min(bird.velocity, rules.ground - bird.y - BIRD_HEIGHT)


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
            gap_bottom = pipe.gap_top + rules.gap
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

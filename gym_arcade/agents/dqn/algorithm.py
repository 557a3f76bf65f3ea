"""DQN with independent switches. With all of them off, it is Stable-Baselines3's."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, ClassVar

import gymnasium
import numpy as np
import stable_baselines3 as sb3
import torch as th
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.dqn import policies as stock

from gym_arcade.agents.dqn import policies
from gym_arcade.agents.dqn.learner import Learner
from gym_arcade.agents.dqn.settings import check_settings, cumulative
from gym_arcade.agents.dqn.stacks import declared_frame_stack, require_outermost
from gym_arcade.agents.dqn.timeline import due
from gym_arcade.agents.replay import FrameReplayBuffer, PrioritizedReplayBuffer
from gym_arcade.agents.replay.buffer import require_supported
from gym_arcade.agents.replay.state import State, pack, unpack
from gym_arcade.errors import InvalidInput

STOCK_POLICIES = {stock.MlpPolicy: "MlpPolicy", stock.CnnPolicy: "CnnPolicy"}
COUNTERS = ("num_timesteps", "_episode_num", "_n_updates", "_learned_until", "_first_budget", "exploration_rate")


class DQN(sb3.DQN):
    """Takes SB3's arguments, and the ones below. Steps are always counted in transitions, over all envs.

    :param double: Let the online network choose the next action, and the target network price it.
    :param dueling: Learn a state's value apart from each action's advantage.
    :param prioritized: Replay transitions in proportion to their TD error.
    :param n_heads: Bootstrapped heads. Each env follows one for an episode, and `predict` takes their vote.
    :param mask_probability: The chance that each of several heads learns from a transition.
    :param priority_alpha: The exponent of priorities.
    :param priority_beta: The first exponent of importance weights. It rises to 1.
    :param priority_beta_steps: The step at which it gets there; by default, the end of the first `learn`.
    :param replay_ratio: Updates for each transition; by default, `gradient_steps / train_freq`.
    :param exploration_steps: The step at which epsilon reaches its final value, in place of `exploration_fraction`.
    :param exploration_decay: Instead, multiply epsilon by this after each episode.
    :param exploration_probabilities: Each action's chance when acting at random; by default, equal.
    :param frame_stack: Frames in an observation; by default, what the environment declares, or 1.
    :param loss: "huber" or "mse".
    """

    policy_aliases: ClassVar[dict[str, Any]] = {
        name: getattr(policies, name)
        for name in ("MlpPolicy", "CnnPolicy", "SmallCnnPolicy", "DuelingMlpPolicy", "DuelingCnnPolicy")
    }
    policy: policies.MlpPolicy
    replay_buffer: FrameReplayBuffer
    train_freq: Any

    def __init__(
        self,
        policy: str | type[stock.DQNPolicy],
        env: Any,
        *args: Any,
        double: bool = False,
        dueling: bool = False,
        prioritized: bool = False,
        n_heads: int = 1,
        mask_probability: float = 0.5,
        priority_alpha: float = 0.6,
        priority_beta: float = 0.4,
        priority_beta_steps: int | None = None,
        replay_ratio: float | None = None,
        exploration_steps: int | None = None,
        exploration_decay: float | None = None,
        exploration_probabilities: Sequence[float] | None = None,
        frame_stack: int | None = None,
        loss: str = "huber",
        _init_setup_model: bool = True,
        **kwargs: Any,
    ) -> None:
        if isinstance(env, str):
            env = gymnasium.make(env)
        if env is not None:
            require_supported(*_spaces_of(env))
        policy = self.policy_aliases.get(STOCK_POLICIES.get(policy, policy), policy)  # type: ignore[arg-type]
        if not (isinstance(policy, type) and issubclass(policy, policies.MlpPolicy)):
            raise InvalidInput(
                f"the policy must be one of {', '.join(self.policy_aliases)} or a subclass, not {policy}"
            )
        super().__init__(policy, env, *args, **kwargs, _init_setup_model=False)  # type: ignore[misc]
        self.double, self.dueling, self.prioritized = double, dueling, prioritized
        self.n_heads, self.mask_probability = n_heads, mask_probability
        self.priority_alpha, self.priority_beta = priority_alpha, priority_beta
        self.priority_beta_steps = priority_beta_steps
        self.exploration_steps, self.exploration_decay = exploration_steps, exploration_decay
        self.exploration_probabilities = exploration_probabilities
        self.replay_ratio, self.frame_stack, self.loss = replay_ratio, frame_stack, loss
        self._learned_until = 0  # The step up to which all updates and target copies are made.
        self._first_budget = 0  # The steps given to the `learn` that started the count. Default schedules span it.
        self._rng = np.random.default_rng()
        if _init_setup_model:
            self._setup_model()

    def _setup_model(self) -> None:
        self._convert_train_freq()
        check_settings(self)
        self._random_actions = cumulative(self.exploration_probabilities, int(self.action_space.n))  # type: ignore[attr-defined]
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        switches = {"dueling": True} if self.dueling else {}
        if "n_heads" in self.policy_kwargs:
            raise InvalidInput("pass n_heads to DQN itself, not in policy_kwargs")
        self.policy = self.policy_class(  # type: ignore[assignment]
            self.observation_space,
            self.action_space,
            self.lr_schedule,
            **self.policy_kwargs | switches,
            n_heads=self.n_heads,
        ).to(self.device)
        self._create_aliases()
        self._learner = Learner(self.policy)
        self._heads = np.zeros(self.n_envs, np.int64)
        if self.env is not None:
            self._setup_replay(self.env)

    def _setup_replay(self, env: VecEnv) -> None:
        require_outermost(self._vec_normalize_env, env)
        kwargs = {"alpha": self.priority_alpha, "beta": self.priority_beta} if self.prioritized else {}
        self.replay_buffer = (PrioritizedReplayBuffer if self.prioritized else FrameReplayBuffer)(
            self.buffer_size,
            self.observation_space,
            self.action_space,
            self.device,
            self.n_envs,
            frame_stack=self.frame_stack or declared_frame_stack(env),
            n_steps=self.n_steps,
            gamma=self.gamma,
            n_heads=self.n_heads,
            mask_probability=self.mask_probability if self.n_heads > 1 else 1.0,
            **kwargs,
        )

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        self._rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002 (SB3 seeds the global generator)

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = 4,
        tb_log_name: str = "DQN",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> "DQN":
        if self.env is None:
            raise InvalidInput("this model has no environment to learn from; call set_env first")
        if self.replay_buffer is None:
            self._setup_replay(self.env)
        if reset_num_timesteps or self._last_obs is None:
            self._last_obs = None
            self.replay_buffer.mark_seam()
            self._heads = self._rng.integers(self.n_heads, size=self.n_envs)
        total_timesteps, callback = self._setup_learn(
            total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar
        )
        if self.num_timesteps == 0:
            self._learned_until, self._first_budget = 0, total_timesteps
        self._follow_schedules()
        callback.on_training_start(locals(), globals())
        ratio = self._updates_per_transition()
        while self.num_timesteps < total_timesteps and self._collect(self.env, callback, log_interval):
            self._catch_up(ratio)
        callback.on_training_end()
        return self

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self._train([(0, gradient_steps)], batch_size)

    def predict(
        self,
        observation: Any,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """The greedy action. Unless `deterministic`, each observation gets a random one with chance epsilon."""
        actions, state = self.policy.predict(observation, state, episode_start, deterministic)
        if not deterministic:
            explore = self._rng.random(actions.shape) < self.exploration_rate
            actions = np.where(explore, self._draw_actions(actions.shape), actions)
        return actions, state

    def action_values(self, observation: np.ndarray) -> np.ndarray:
        """Each action's value, averaged over the heads, for one observation or a batch."""
        return self.policy.action_values(observation)

    def training_state(self) -> State:
        """All that training needs besides the policy's and optimizer's state dicts. Save it at once: it holds views."""
        counters = {name: getattr(self, name) for name in COUNTERS} | {"rng": self._rng.bit_generator.state}
        replay = {} if self.replay_buffer is None else self.replay_buffer.state()
        return {"counters": pack(counters), **{f"replay.{name}": array for name, array in replay.items()}}

    def load_training_state(self, state: State) -> None:
        """Restore `training_state`, with or without its "replay." entries. Then `learn(reset_num_timesteps=False)`."""
        replay = {name.removeprefix("replay."): array for name, array in state.items() if name.startswith("replay.")}
        if replay:
            self.replay_buffer.load_state(replay)
        counters = unpack(state["counters"])
        self._rng.bit_generator.state = counters["rng"]
        for name in COUNTERS:
            setattr(self, name, counters[name])
        self._last_obs = None

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_learner", "_rng", "_heads", "_random_actions"]

    def _updates_per_transition(self) -> Fraction:
        if self.replay_ratio is not None:
            return Fraction(float(self.replay_ratio)).limit_denominator(10**6)
        return Fraction(self.gradient_steps, self.train_freq.frequency) if self.gradient_steps >= 0 else Fraction(1)

    def _follow_schedules(self) -> None:
        first, last = self.exploration_initial_eps, self.exploration_final_eps
        if self.exploration_decay is None:
            steps = self.exploration_steps or self.exploration_fraction * self._first_budget
            self.exploration_rate = _ramp(first, last, self.num_timesteps, steps)
        else:
            self.exploration_rate = max(first * self.exploration_decay**self._episode_num, last)
        self.logger.record("rollout/exploration_rate", self.exploration_rate)
        if self.prioritized:
            steps = self.priority_beta_steps or self._first_budget
            self.replay_buffer.beta = _ramp(self.priority_beta, 1.0, self.num_timesteps, steps)  # type: ignore[attr-defined]

    def _draw_actions(self, shape: int | tuple[int, ...]) -> np.ndarray:
        return self._random_actions.searchsorted(self._rng.random(shape), "right")

    def _act(self, obs: np.ndarray) -> np.ndarray:
        actions = self._draw_actions(len(obs))
        if self.num_timesteps < self.learning_starts:
            return actions
        greedy = (self._rng.random(len(obs)) >= self.exploration_rate).nonzero()[0]
        if len(greedy):
            actions[greedy] = self._learner.values(obs.take(greedy, 0), self._heads[greedy]).argmax(1)
        return actions

    def _collect(self, env: VecEnv, callback: BaseCallback, log_interval: int | None) -> bool:
        """Step to the next multiple of `train_freq`. False if the callback stops training."""
        self.policy.set_training_mode(False)
        callback.on_rollout_start()
        until = (self.num_timesteps // self.train_freq.frequency + 1) * self.train_freq.frequency
        while self.num_timesteps < until:
            normalizer = self._vec_normalize_env
            # A copy, because some envs write each observation over the last.
            obs = np.array(self._last_obs if normalizer is None else self._last_original_obs, order="C")
            actions = self._act(obs if normalizer is None else self._last_obs)  # type: ignore[arg-type]
            try:
                new_obs, rewards, dones, infos = env.step(actions)
                self.num_timesteps += env.num_envs
                callback.update_locals(locals())
                go_on = callback.on_step()
                # Stored even if training stops, so that a later `learn` goes on from the right observation.
                self._store(obs, actions, new_obs, rewards, dones, infos)  # type: ignore[arg-type]
            except BaseException:
                self._last_obs = None
                raise
            self._end_episodes(dones, infos, log_interval)
            self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
            self._follow_schedules()
            if not go_on:
                return False
        callback.on_rollout_end()
        return True

    def _store(
        self,
        obs: np.ndarray,
        actions: np.ndarray,
        new_obs: np.ndarray,
        rewards: np.ndarray,
        dones: np.ndarray,
        infos: list[dict[str, Any]],
    ) -> None:
        self._last_obs = next_obs = new_obs
        normalizer = self._vec_normalize_env
        if normalizer is not None:
            self._last_original_obs = next_obs = normalizer.get_original_obs()  # type: ignore[assignment]
            rewards = normalizer.get_original_reward()
        ended = [env for env in dones.nonzero()[0].tolist() if infos[env].get("terminal_observation") is not None]
        if ended:
            finals = np.array([infos[env]["terminal_observation"] for env in ended])
            if normalizer is not None and normalizer.norm_obs:
                finals = normalizer.unnormalize_obs(finals)  # type: ignore[assignment]
                if (depth := self.replay_buffer.frame_stack) > 1:
                    # That round trip is not exact, but all frames except the newest are known.
                    frame = obs.shape[1] // depth
                    finals[:, :-frame] = obs[ended, frame:]
            next_obs = next_obs.copy()
            next_obs[ended] = finals
        self.replay_buffer.add(obs, next_obs, actions, rewards, dones, infos)

    def _end_episodes(self, dones: np.ndarray, infos: list[dict[str, Any]], log_interval: int | None) -> None:
        ended = dones.nonzero()[0].tolist()
        if not ended:
            return
        self._update_info_buffer([infos[env] for env in ended], dones[ended])
        self._episode_num += len(ended)
        if self.n_heads > 1:
            self._heads[ended] = self._rng.integers(self.n_heads, size=len(ended))
        if log_interval and self._episode_num % log_interval < len(ended) and self.logger.output_formats:
            self.dump_logs()

    def _catch_up(self, ratio: Fraction) -> None:
        start, self._learned_until = self._learned_until, self.num_timesteps
        frequency, first = self.train_freq.frequency, int(self.learning_starts)
        work = due(start, self.num_timesteps, ratio, frequency, first, self.target_update_interval)
        self._train([pair for pair in work if any(pair)], self.batch_size)

    def _train(self, work: list[tuple[int, int]], batch_size: int) -> None:
        if not work:
            return
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        learner, buffer, losses = self._learner, self.replay_buffer, []
        learner.bind()
        for copies, updates in work:
            if copies:
                learner.update_target(1 - (1 - self.tau) ** copies)
            for _ in range(updates):
                batch = buffer.draw(batch_size, self._vec_normalize_env)
                loss, td_errors = learner.update(batch, self.double, self.loss == "huber", self.max_grad_norm)
                if self.prioritized:
                    buffer.update_priorities(batch.indices, td_errors)  # type: ignore[attr-defined]
                losses.append(loss)
        if losses:
            self._n_updates += len(losses)
            self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
            self.logger.record("train/loss", sum(losses) / len(losses))


def _ramp(first: float, last: float, step: int, steps: float) -> float:
    return last if step >= steps else first + (last - first) * step / steps


def _spaces_of(env: Any) -> tuple[gymnasium.Space, gymnasium.Space]:
    if isinstance(env, gymnasium.vector.VectorEnv):
        raise InvalidInput("SB3 cannot step a Gymnasium VectorEnv; wrap it in gym_arcade.agents.SB3VecEnv")
    return env.observation_space, env.action_space

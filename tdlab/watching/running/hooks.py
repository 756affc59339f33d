"""Hooking the making of environments, so that each one that a program makes is recorded."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import gymnasium
from gymnasium.envs import registration

from tdlab.watching.recording.recorder import Recorder
from tdlab.watching.recording.variables import is_users_file
from tdlab.watching.recording.wrapper import Recorded, Rewards
from tdlab.watching.running.environments import OldProgramEnv, ProgramEnv, current_id
from tdlab.watching.running.home_made import HomeMade
from tdlab.watching.running.old_gym import old_gym
from tdlab.watching.running.source import Cell, expects_old_api

# These are unusual numbers, so that their draws are independent of those from a program's own seeds.
ENV_SEED = 730_211
ACTION_SEED = 915_067


class Hooks:
    """Makes the environments for one run of a program."""

    current: Hooks | None = None  # `tdlab.watch` uses these, if its caller is being checked.

    def __init__(self, recorder: Recorder, cells: list[Cell], rewards: Rewards | None) -> None:
        self.recorder = recorder
        self.rewards = rewards
        self._cells = cells
        self._real_make = gymnasium.make
        self._earlier_modules = set(sys.modules)

    @contextmanager
    def installed(self) -> Iterator[None]:
        with (
            patch.object(Hooks, "current", self),
            patch.object(gymnasium, "make", self.make),
            patch.object(gymnasium.wrappers, "RecordVideo", lambda env, *arguments, **options: env),
            old_gym(self.make_as_gym),
        ):
            try:
                yield
            finally:
                for name in self._own_modules():  # A second run must not find their tables filled in.
                    del sys.modules[name]

    def make(self, id: Any, *arguments: Any, **options: Any) -> ProgramEnv:
        return self._make(ProgramEnv, id, *arguments, **options)

    def make_as_gym(self, id: str, **options: Any) -> Any:
        """Make an environment with the old API, unless the program shows that it expects that of gym 0.26."""
        options.pop("new_step_api", None)
        if expects_old_api(self.all_code()) is False:
            return self.make(id, **options)
        spec = gymnasium.spec(current_id(id))
        if str(spec.entry_point).startswith(("gymnasium.", "tdlab.")):
            return self._make(OldProgramEnv, id, **options)
        # The program has registered a class of its own, whose old API Gymnasium's wrappers would refuse.
        entry = spec.entry_point
        creator: Any = registration.load_env_creator(entry) if isinstance(entry, str) else entry
        return HomeMade(creator(**spec.kwargs | options), self.recorder, self.rewards)

    def make_for_call(self, id: str) -> ProgramEnv:
        """Make the environment that --env names, with the old API only if the code shows that it needs it."""
        return self._make(OldProgramEnv if expects_old_api(self.all_code()) else ProgramEnv, id)

    def all_code(self) -> list[Cell]:
        """Return the program's code, with that of the user's own modules that it has imported so far."""
        files = [Path(file) for file in self._own_modules().values() if file.endswith(".py")]
        return self._cells + [Cell(str(file), file.read_text("utf-8", errors="replace")) for file in files]

    def _make(self, kind: type[ProgramEnv], id: Any, *arguments: Any, **options: Any) -> ProgramEnv:
        render_mode = options.pop("render_mode", None)
        env = self._real_make(current_id(id), *arguments, **options)
        offset = len(self.recorder.transitions)  # A program may make one anew for each episode.
        env.action_space.seed(ACTION_SEED + offset)
        seed = ENV_SEED + offset
        return kind(Recorded(env, self.recorder, self.rewards), env, render_mode, seed)

    def _own_modules(self) -> dict[str, str]:
        """Return the file of each of the user's modules that the program has imported, by its name."""
        new_modules = {name: sys.modules[name] for name in set(sys.modules) - self._earlier_modules}
        files = {name: getattr(each, "__dict__", {}).get("__file__") for name, each in new_modules.items()}
        return {name: file for name, file in files.items() if file and is_users_file(file)}

"""Models that stay outside the workspace: functions, servers and LLMs. None is called unless the user asks."""

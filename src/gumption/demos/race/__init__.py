"""The racing task: cars with a speedometer and five rays learn to lap generated circuits."""

name: Job efficiency
category: Jobs
icon: fas://chart-bar
description: What your recent jobs used, and what to ask for next time.
new_window: false

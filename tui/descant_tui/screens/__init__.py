"""The app's five screens. Each is imported when it is first shown."""

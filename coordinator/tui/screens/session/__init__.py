"""The main screen: what needs the person, the task graph, and the keys that control them."""

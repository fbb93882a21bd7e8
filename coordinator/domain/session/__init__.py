"""What a session is: its events, the state that they fold to, its plan, requests and orders."""

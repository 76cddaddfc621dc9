"""Why a node stays, goes or never comes up, and why a pod waits. Pure. `inquiry` is the door."""

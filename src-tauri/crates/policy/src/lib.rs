//! Plans, their lifecycle, the scope registry and the decision on each call.

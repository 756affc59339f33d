def update(V, state, reward, next_state, alpha, gamma):
    """TD(0), with one mistake. It still seems to converge."""
    delta = reward + gamma * (V[next_state] - V[state])
    V[state] += alpha * delta
    return delta

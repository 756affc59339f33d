def update(V, state, reward, next_state, terminated, alpha, gamma):
    """TD(0)"""
    target = reward if terminated else reward + gamma * V[next_state]
    delta = target - V[state]
    V[state] += alpha * delta
    return delta

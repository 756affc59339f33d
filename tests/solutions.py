"""Right methods, as students write them. The first for each method is the one that tests then spoil."""

RIGHT = {
    "td0": [
        """def update(V, state, reward, next_state, terminated, truncated, alpha, gamma):
    target = reward if terminated else reward + gamma * V[next_state]
    V[state] += alpha * (target - V[state])
""",
        """def update(gamma, alpha, next_state, reward, state, V):
    V[state] = (1 - alpha) * V[state] + alpha * (reward + gamma * V[next_state])
    return V
""",
        """import numpy as np
def update(V, *, state, reward, next_state, terminated, alpha=0.1, gamma=1.0, verbose=True, **rest):
    x = np.eye(len(V), dtype=np.float32)[state]
    print("in", state)
    V += np.float32(alpha * (reward + gamma * V[next_state] * (not terminated) - V @ x)) * x
if __name__ == "__main__":
    raise SystemExit(input())
""",
        """def update(V, episode, next_state, terminated, truncated, alpha, gamma):
    if terminated or truncated:  # the same updates in the same order, but late
        for (s, _, r), after in zip(episode, [s for s, _, _ in episode[1:]] + [next_state]):
            V[s] += alpha * (r + gamma * V[after] - V[s])
""",
    ],
    "mc": [
        """def update(V, episode, terminated, truncated, alpha, gamma):
    if terminated:
        G, states = 0, [s for s, _, _ in episode]
        for t in reversed(range(len(episode))):
            G = episode[t][2] + gamma * G
            if states[t] not in states[:t]:
                V[states[t]] += alpha * (G - V[states[t]])
""",
        """def update(V, episode, terminated, memory, gamma):
    for s in {s for s, _, _ in episode} if terminated else ():
        t = [s for s, _, _ in episode].index(s)
        memory.setdefault(s, []).append(sum(gamma**k * r for k, (_, _, r) in enumerate(episode[t:])))
        V[s] = sum(memory[s]) / len(memory[s])
""",
    ],
    "mc:visit=every": [
        """def update(V, episode, terminated, alpha, gamma):
    G = 0
    for s, _, r in reversed(episode) if terminated else ():
        G = r + gamma * G
        V[s] += alpha * (G - V[s])
""",
        """def update(V, episode, terminated, alpha, gamma):
    for t, (s, _, _) in enumerate(episode if terminated else ()):
        V[s] += alpha * (sum(gamma**k * r for k, (_, _, r) in enumerate(episode[t:])) - V[s])
""",
    ],
    "nstep": [
        """def update(V, episode, next_state, terminated, truncated, alpha, gamma, n):
    T = len(episode)
    over = terminated or truncated
    for t in range(max(T - n, 0), T if over else T - n + 1):
        G = V[next_state] * gamma ** (T - t)
        G += sum(gamma**k * r for k, (_, _, r) in enumerate(episode[t:]))
        V[episode[t][0]] += alpha * (G - V[episode[t][0]])
"""
    ],
    "lambda-return": [
        """def update(V, episode, next_state, terminated, truncated, alpha, gamma, lam):
    if terminated or truncated:
        G, after, targets = V[next_state], next_state, []
        for s, _, r in reversed(episode):
            G, after = r + gamma * ((1 - lam) * V[after] + lam * G), s
            targets.insert(0, (s, G))
        for s, G in targets:
            V[s] += alpha * (G - V[s])
""",
        """def update(V, episode, next_state, terminated, truncated, alpha, gamma, lam):
    old, G, after = V.copy(), V[next_state], next_state
    for s, _, r in reversed(episode) if terminated or truncated else ():
        G, after = r + gamma * ((1 - lam) * old[after] + lam * G), s
        V[s] += alpha * (G - V[s])
""",
    ],
    "tdlambda": [
        """def update(V, z, state, reward, next_state, terminated, truncated, alpha, gamma, lam):
    delta = reward + gamma * V[next_state] - V[state]
    z *= gamma * lam
    z[state] += 1
    V += alpha * delta * z
    if terminated or truncated:
        z[:] = 0
""",
        """def update(V, memory, episode, state, reward, next_state, alpha, gamma, lam):
    if len(episode) == 1:
        memory.clear()
    delta = reward + gamma * V[next_state] - V[state]
    memory[state] = memory.get(state, 0) + 1
    for s in memory:
        V[s] += alpha * delta * memory[s]
        memory[s] *= gamma * lam
""",
    ],
    "true-online": [
        """def update(V, z, memory, state, reward, next_state, terminated, truncated, alpha, gamma, lam):
    v, ahead, old = V[state], V[next_state], memory.get("old", 0.0)
    here = z[state]
    z *= gamma * lam
    z[state] += 1 - alpha * gamma * lam * here
    V += alpha * (reward + gamma * ahead - old) * z
    V[state] -= alpha * (v - old)
    memory["old"] = ahead
    if terminated or truncated:
        z[:], memory["old"] = 0, 0.0
"""
    ],
    "q-learning": [
        """def update(Q, state, action, reward, next_state, next_action, alpha, gamma):
    Q[state, action] += alpha * (reward + gamma * Q[next_state].max() - Q[state, action])
""",
        """import numpy as np
def update(Q, state, action, reward, next_state, terminated, alpha, gamma):
    best = 0 if terminated else Q[next_state][np.argmax(Q[next_state])]
    Q[state][action] = Q[state][action] + alpha * (reward + gamma * best - Q[state][action])
""",
    ],
    "sarsa": [
        """def update(Q, state, action, reward, next_state, next_action, alpha, gamma):
    Q[state, action] += alpha * (reward + gamma * Q[next_state, next_action] - Q[state, action])
"""
    ],
    "expected-sarsa": [
        """def update(Q, state, action, reward, next_state, alpha, gamma, epsilon):
    best = Q[next_state] == Q[next_state].max()
    pi = epsilon / len(best) + (1 - epsilon) * best / best.sum()
    Q[state, action] += alpha * (reward + gamma * pi @ Q[next_state] - Q[state, action])
""",
        """def update(Q, state, action, reward, next_state, alpha, gamma, epsilon):
    pi = [epsilon / Q.shape[1]] * Q.shape[1]
    pi[Q[next_state].argmax()] += 1 - epsilon
    Q[state, action] += alpha * (reward + gamma * Q[next_state].dot(pi) - Q[state, action])
""",
    ],
    "mc-control": [
        """def update(Q, episode, terminated, alpha, gamma):
    seen = set()
    for t, (s, a, _) in enumerate(episode if terminated else ()):
        key = s, a
        if key not in seen:
            seen.add(key)
            Q[s, a] += alpha * (sum(gamma**k * r for k, (_, _, r) in enumerate(episode[t:])) - Q[s, a])
"""
    ],
    "nstep-sarsa": [
        """def update(Q, episode, next_state, next_action, terminated, truncated, alpha, gamma, n):
    T = len(episode)
    for t in range(max(T - n, 0), T if terminated or truncated else T - n + 1):
        G = Q[next_state, next_action]
        for _, _, r in reversed(episode[t:]):
            G = r + gamma * G
        Q[episode[t][:2]] += alpha * (G - Q[episode[t][:2]])
"""
    ],
    "sarsa-lambda:trace=replacing": [
        """def update(Q, z, state, action, reward, next_state, next_action, terminated, truncated,
           alpha, gamma, lam):
    z[state, action] = 1
    Q += alpha * (reward + gamma * Q[next_state, next_action] - Q[state, action]) * z
    z *= 0 if terminated or truncated else gamma * lam
"""
    ],
    "q-lambda": [
        """def update(Q, z, state, action, reward, next_state, terminated, truncated, alpha, gamma, lam):
    greedy = Q[state, action] == Q[state].max()
    z *= greedy
    z[state, action] += 1
    Q += alpha * (reward + gamma * Q[next_state].max() - Q[state, action]) * z
    z *= 0 if terminated or truncated else gamma * lam
""",
        """def update(Q, z, state, action, reward, next_state, next_action, terminated, truncated,
           alpha, gamma, lam):
    goes_on = not (terminated or truncated) and Q[next_state, next_action] == Q[next_state].max()
    z[state, action] += 1
    Q += alpha * (reward + gamma * Q[next_state].max() - Q[state, action]) * z
    z *= gamma * lam * goes_on
""",
    ],
}

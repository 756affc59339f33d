"""Correct `update` functions for each method, as source text, in the varied styles that students write.

Tests make wrong solutions by replacing pieces of this text, so a change here may need a change there.
"""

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
        next_states = [s for s, _, _ in episode[1:]] + [next_state]
        for (s, _, r), s_next in zip(episode, next_states):
            V[s] += alpha * (r + gamma * V[s_next] - V[s])
""",
    ],
    "mc": [
        """def update(V, episode, terminated, truncated, alpha, gamma):
    if terminated:
        G = 0
        states = [s for s, _, _ in episode]
        for t in reversed(range(len(episode))):
            G = episode[t][2] + gamma * G
            if states[t] not in states[:t]:
                V[states[t]] += alpha * (G - V[states[t]])
""",
        """def update(V, episode, terminated, memory, gamma):
    if not terminated:
        return
    states = [s for s, _, _ in episode]
    for s in set(states):
        t = states.index(s)
        G = sum(gamma**k * r for k, (_, _, r) in enumerate(episode[t:]))
        memory.setdefault(s, []).append(G)
        V[s] = sum(memory[s]) / len(memory[s])
""",
    ],
    "mc:visit=every": [
        """def update(V, episode, terminated, alpha, gamma):
    if not terminated:
        return
    G = 0
    for s, _, r in reversed(episode):
        G = r + gamma * G
        V[s] += alpha * (G - V[s])
""",
        """def update(V, episode, terminated, alpha, gamma):
    if not terminated:
        return
    for t, (s, _, _) in enumerate(episode):
        G = sum(gamma**k * r for k, (_, _, r) in enumerate(episode[t:]))
        V[s] += alpha * (G - V[s])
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
        G = V[next_state]
        targets = []
        for s, _, r in reversed(episode):
            G = r + gamma * ((1 - lam) * V[next_state] + lam * G)
            next_state = s
            targets.insert(0, (s, G))
        for s, G in targets:
            V[s] += alpha * (G - V[s])
""",
        """def update(V, episode, next_state, terminated, truncated, alpha, gamma, lam):
    if not (terminated or truncated):
        return
    V_old = V.copy()
    G = V[next_state]
    for s, _, r in reversed(episode):
        G = r + gamma * ((1 - lam) * V_old[next_state] + lam * G)
        next_state = s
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
    v = V[state]
    v_next = V[next_state]
    v_old = memory.get("v_old", 0.0)
    z_old = z[state]
    z *= gamma * lam
    z[state] += 1 - alpha * gamma * lam * z_old
    V += alpha * (reward + gamma * v_next - v_old) * z
    V[state] -= alpha * (v - v_old)
    memory["v_old"] = v_next
    if terminated or truncated:
        z[:] = 0
        memory["v_old"] = 0.0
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
    if terminated:
        seen = set()
        for t, (s, a, _) in enumerate(episode):
            key = s, a
            if key not in seen:
                seen.add(key)
                G = sum(gamma**k * r for k, (_, _, r) in enumerate(episode[t:]))
                Q[s, a] += alpha * (G - Q[s, a])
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

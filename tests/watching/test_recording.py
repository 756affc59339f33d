from watching.programs import run_program


def test_a_program_is_stopped_at_the_limit():
    run = run_program(
        """
        env = gym.make("CliffWalking-v1")
        Q = np.zeros((48, 4))
        s, _ = env.reset()
        while True:
            a = random.randrange(4)
            s2, r, *_ = env.step(a)
            Q[s, a] += 0.5 * (r + Q[s2].max() - Q[s, a])
            s = s2
    """,
        steps=50,
    )
    assert len(run.steps) == 50
    assert run.tables[0].name == "Q"

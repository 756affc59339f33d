"""The baseline for a class: a stock SSH server that gives each guest `tmux attach -r` on a pty."""

import asyncio
import os
import subprocess
import sys
import termios

import asyncssh


class Anyone(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def validate_password(self, username, password):
        return True


async def attach(process):
    master, slave = os.openpty()
    termios.tcsetwinsize(master, (24, 80))
    command = ["tmux", "-u", "-S", sys.argv[1], "attach", "-r"]
    client = subprocess.Popen(command, stdin=slave, stdout=slave, env=os.environ | {"TERM": "xterm-256color"})
    os.close(slave)
    asyncio.get_running_loop().add_reader(master, lambda: process.stdout.write(os.read(master, 1 << 16)))
    try:
        await process.stdin.read()
    finally:
        asyncio.get_running_loop().remove_reader(master)
        client.kill()


async def main():
    key = asyncssh.generate_private_key("ssh-ed25519")
    options = {"process_factory": attach, "encoding": None, "max_startups": None, "line_editor": False}
    server = await asyncssh.listen(
        "127.0.0.1", 0, server_factory=Anyone, server_host_keys=[key], backlog=600, **options
    )
    print(f"port {server.get_port()}.", flush=True)
    await asyncio.sleep(300)


asyncio.run(main())

/* ppw-askpass: ssh runs it with a question, which it passes to the program that started ssh. */
#include "analyzer/live/ssh.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *name = getenv(PPW_ENV_ASKPASS);
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int answerer = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    struct ucred who;
    socklen_t size = sizeof who;
    char answer[4096] = "";

    /* With "none", ssh only wants something shown, such as a request to touch a key. */
    if (argc != 2 || !name || strlen(name) >= sizeof address.sun_path - 1 ||
        !strcmp(getenv("SSH_ASKPASS_PROMPT") ?: "", "none"))
        return 1;
    memcpy(address.sun_path + 1, name, strlen(name) + 1);
    if (connect(answerer, (struct sockaddr *)&address,
                offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name)) != 0 ||
        getsockopt(answerer, SOL_SOCKET, SO_PEERCRED, &who, &size) != 0 || who.uid != geteuid() ||
        send(answerer, argv[1], strlen(argv[1]) + 1, 0) < 0 ||
        recv(answerer, answer, sizeof answer - 1, 0) <= 0)
        return 1;
    return puts(answer) < 0;
}

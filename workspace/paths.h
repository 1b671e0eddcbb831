/* Paths that stay right where symbolic links are involved. None of them need exist.
 * Each function returns a new string. */
#pragma once

/* Without "." and "..". Links stay, except where a ".." leaves one. */
char *ppw_path_absolute(const char *path);
/* The same with every link followed. */
char *ppw_path_resolve(const char *path);
/* The way from a resolved folder to an absolute path that climbs least, and so survives the most
 * moves. Of equal ways it takes the one that keeps the most links. */
char *ppw_path_relative(const char *folder, const char *path);

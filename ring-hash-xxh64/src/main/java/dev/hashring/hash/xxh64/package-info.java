/** The {@code xxh64} hash. */
@NullMarked
package dev.hashring.hash.xxh64;

import org.jspecify.annotations.NullMarked;

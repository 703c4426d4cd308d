/** The {@code xxh3} hash. */
@NullMarked
package dev.hashring.hash.xxh3;

import org.jspecify.annotations.NullMarked;

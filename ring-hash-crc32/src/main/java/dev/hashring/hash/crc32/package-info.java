/** The {@code crc32} hash. */
@NullMarked
package dev.hashring.hash.crc32;

import org.jspecify.annotations.NullMarked;

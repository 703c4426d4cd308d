/** Reads, writes and watches ring files. */
@NullMarked
package dev.hashring.core.config;

import org.jspecify.annotations.NullMarked;

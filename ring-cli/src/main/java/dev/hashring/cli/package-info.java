/** The {@code ring} command. */
@NullMarked
package dev.hashring.cli;

import org.jspecify.annotations.NullMarked;

/** Circles that place keys exactly as other programs do. */
@NullMarked
package dev.hashring.compat;

import org.jspecify.annotations.NullMarked;

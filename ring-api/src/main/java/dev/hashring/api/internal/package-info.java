/** Utilities shared by Ring's own modules. Not for plugins: they may change in any release. */
@NullMarked
package dev.hashring.api.internal;

import org.jspecify.annotations.NullMarked;

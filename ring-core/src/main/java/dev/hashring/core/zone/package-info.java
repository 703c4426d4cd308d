/** The rule that spreads a key's replicas over zones. Not exported. */
@NullMarked
package dev.hashring.core.zone;

import org.jspecify.annotations.NullMarked;

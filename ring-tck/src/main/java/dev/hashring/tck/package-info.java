/**
 * Contract tests for plugins. To use one, extend it in a JUnit 5 test class and implement its
 * abstract method.
 */
@NullMarked
package dev.hashring.tck;

import org.jspecify.annotations.NullMarked;

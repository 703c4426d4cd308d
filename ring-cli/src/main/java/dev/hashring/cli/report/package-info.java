/** Renders analysis results as text, JSON and HTML. */
@NullMarked
package dev.hashring.cli.report;

import org.jspecify.annotations.NullMarked;

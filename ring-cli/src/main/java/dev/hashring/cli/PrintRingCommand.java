package dev.hashring.cli;

import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import picocli.CommandLine.Command;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.DefaultPrettyPrinter;

@Command(
    name = "ring",
    description = "Print the ring that the store follows, or is migrating to, as a ring file.",
    footer = "%nExample:%n  ring store ring -c ring.json > live.json")
final class PrintRingCommand extends StoreCommand {
  private static final class PrettyWriteContext extends ObjectWriteContext.Base {
    @Override
    public PrettyPrinter getPrettyPrinter() {
      return new DefaultPrettyPrinter();
    }
  }

  PrintRingCommand(CommandContext context) {
    super(context);
  }

  /** Copies the ring's JSON, and adds the settings that a client needs to connect. */
  @Override
  int run(ConsistentHashNode store, RingConfig config) {
    JsonFactory factory = new JsonFactory();
    String ringJson = RingConfig.toJson(store.admin().ring());
    try (JsonParser in = factory.createParser(ObjectReadContext.empty(), ringJson);
        JsonGenerator out = factory.createGenerator(new PrettyWriteContext(), context.out)) {
      for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
        out.copyCurrentEvent(in);
        String path = in.streamReadContext().pathAsPointer().toString();
        if (token == JsonToken.VALUE_STRING && path.matches("/nodes/\\d+/name")) {
          store
              .admin()
              .passwordEnv(in.getString())
              .ifPresent(variable -> out.writeStringProperty("passwordEnv", variable));
        } else if (token == JsonToken.END_ARRAY && !config.store().asMap().isEmpty()) {
          out.writeObjectPropertyStart("store");
          config.store().asMap().forEach(out::writeStringProperty);
          out.writeEndObject();
        }
      }
    }
    context.out.write('\n');
    return Main.EXIT_SUCCESS;
  }
}

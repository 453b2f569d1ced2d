// engine_batch IN OUT    carries out commands on Wasmtime, with every finished proposal on.
// A command is four fields: a verb, a slot for an instance, a name and data. Its answer is two:
// how it ended, and its results or the engine's message.
//   assemble, validate, instantiate    the data is a module
//   register                           offers the slot's exports as the module NAME
//   get                                the global NAME
//   collect                            from the query NAME, or as many bytes of that memory as the
//                                      data has
//   invoke                             the data is the arguments
//   reset                              starts a new store
// A value is Wasmtime's byte for its kind and 16 bytes. Those of a reference are 0 if it is null.
#include <wasmtime.h>

#include "instrument/counters/query.h"
#include "support/batch.h"

enum { SLOT_LIMIT = 1024, VALUE_LIMIT = 128, VALUE_SIZE = 17 };

typedef struct session_t {
  wasm_engine_t *engine;
  wasmtime_store_t *store;
  wasmtime_context_t *context;
  wasmtime_linker_t *linker;
  wasmtime_instance_t instances[SLOT_LIMIT];  // Zeroed if empty.
  ws_writer_t *output;
} session_t;

typedef struct command_t {
  wasmtime_instance_t *instance;
  ws_bytes_t name;
  ws_bytes_t data;
} command_t;

static void answer(session_t *session, const char *ending, ws_bytes_t data) {
  ws_write_sized(session->output, ws_bytes_of(ending));
  ws_write_sized(session->output, data);
}

static void answer_and_delete(session_t *session, const char *ending, wasm_byte_vec_t *data) {
  answer(session, ending, (ws_bytes_t){(const uint8_t *)data->data, data->size});
  wasm_byte_vec_delete(data);
}

// `ending` is what an error that is no trap means.
static void answer_failure(session_t *session, const char *ending, wasmtime_error_t *error,
                           wasm_trap_t *trap) {
  wasm_byte_vec_t message;
  if (error) {
    wasmtime_error_message(error, &message);
    wasmtime_error_delete(error);
  } else {
    wasmtime_trap_code_t code;
    bool has_code = wasmtime_trap_code(trap, &code);
    ending = has_code && code == WASMTIME_TRAP_CODE_STACK_OVERFLOW ? "exhaustion" : "trap";
    wasm_trap_message(trap, &message);
    wasm_trap_delete(trap);
  }
  wasmtime_exnref_t exception;
  if (wasmtime_context_take_exception(session->context, &exception)) {
    wasmtime_exnref_unroot(&exception);
    ending = "exception";
  }
  answer_and_delete(session, ending, &message);
}

static void answer_error(session_t *session, const char *ending, wasmtime_error_t *error) {
  if (error) {
    answer_failure(session, ending, error, NULL);
  } else {
    answer(session, "return", (ws_bytes_t){0});
  }
}

static void answer_values(session_t *session, wasmtime_val_t *values, size_t count) {
  uint8_t bytes[VALUE_LIMIT * VALUE_SIZE] = {0};
  for (size_t i = 0; i < count; i++) {
    wasmtime_valkind_t kind = values[i].kind;
    size_t size = kind == WASMTIME_V128 ? 16 : kind == WASMTIME_I32 || kind == WASMTIME_F32 ? 4 : 8;
    bytes[i * VALUE_SIZE] = kind;
    memcpy(&bytes[i * VALUE_SIZE + 1], &values[i].of, size);
    wasmtime_val_unroot(&values[i]);
  }
  answer(session, "return", (ws_bytes_t){bytes, count * VALUE_SIZE});
}

static void assemble(session_t *session, const command_t *command) {
  wasm_byte_vec_t binary;
  wasmtime_error_t *error =
      wasmtime_wat2wasm((const char *)command->data.data, command->data.size, &binary);
  if (error) {
    answer_failure(session, "rejection", error, NULL);
  } else {
    answer_and_delete(session, "return", &binary);
  }
}

static void validate(session_t *session, const command_t *command) {
  answer_error(session, "rejection",
               wasmtime_module_validate(session->engine, command->data.data, command->data.size));
}

static void instantiate(session_t *session, const command_t *command) {
  wasmtime_module_t *module;
  wasmtime_error_t *error =
      wasmtime_module_new(session->engine, command->data.data, command->data.size, &module);
  if (error) {
    answer_failure(session, "rejection", error, NULL);
    return;
  }
  wasm_trap_t *trap = NULL;
  error = wasmtime_linker_instantiate(session->linker, session->context, module, command->instance,
                                      &trap);
  wasmtime_module_delete(module);
  if (error || trap) {
    answer_failure(session, "unlinkable", error, trap);
  } else {
    answer(session, "return", (ws_bytes_t){0});
  }
}

static void register_instance(session_t *session, const command_t *command) {
  if (!command->instance->store_id) {
    answer(session, "absence", (ws_bytes_t){0});
    return;
  }
  answer_error(session, "unlinkable",
               wasmtime_linker_define_instance(session->linker, session->context,
                                               (const char *)command->name.data, command->name.size,
                                               command->instance));
}

static bool find_export(session_t *session, const command_t *command, wasmtime_extern_t *out_item) {
  bool found =
      command->instance->store_id &&
      wasmtime_instance_export_get(session->context, command->instance,
                                   (const char *)command->name.data, command->name.size, out_item);
  if (!found) answer(session, "absence", (ws_bytes_t){0});
  return found;
}

static void get(session_t *session, const command_t *command) {
  wasmtime_extern_t item;
  if (!find_export(session, command, &item)) return;
  wasmtime_val_t value;
  wasmtime_global_get(session->context, &item.of.global, &value);
  answer_values(session, &value, 1);
}

// A failure gives 0, which leaves data that cannot be read.
static uint64_t query(session_t *session, const wasmtime_func_t *function, size_t index) {
  wasmtime_val_t argument = {.kind = WASMTIME_I32, .of.i32 = (int32_t)index};
  wasmtime_val_t result;
  wasm_trap_t *trap = NULL;
  wasmtime_error_t *error =
      wasmtime_func_call(session->context, function, &argument, 1, &result, 1, &trap);
  if (error) wasmtime_error_delete(error);
  if (trap) wasm_trap_delete(trap);
  if (error || trap) return 0;
  return (uint64_t)result.of.i64;
}

static void collect(session_t *session, const command_t *command) {
  wasmtime_extern_t item;
  if (!find_export(session, command, &item)) return;
  if (item.kind == WASMTIME_EXTERN_MEMORY) {
    const uint8_t *data = wasmtime_memory_data(session->context, &item.of.memory);
    bool fits = command->data.size <= wasmtime_memory_data_size(session->context, &item.of.memory);
    answer(session, "return", (ws_bytes_t){data, fits ? command->data.size : 0});
    return;
  }
  size_t size = ws_query_amount(query(session, &item.of.func, 0));
  ws_writer_t data = {0};
  for (size_t i = 1; data.size < size && !data.failed; i++) {
    ws_write_fixed(&data, query(session, &item.of.func, i), WS_QUERY_WORD_SIZE);
  }
  answer(session, "return", (ws_bytes_t){data.data, data.failed ? 0 : size});
  ws_writer_release(&data);
}

static void invoke(session_t *session, const command_t *command) {
  wasmtime_extern_t item;
  if (!find_export(session, command, &item)) return;
  wasmtime_val_t arguments[VALUE_LIMIT] = {0};
  size_t argument_count = command->data.size / VALUE_SIZE;
  for (size_t i = 0; i < argument_count; i++) {
    arguments[i].kind = command->data.data[i * VALUE_SIZE];
    memcpy(&arguments[i].of, &command->data.data[i * VALUE_SIZE + 1], VALUE_SIZE - 1);
  }
  wasm_functype_t *type = wasmtime_func_type(session->context, &item.of.func);
  size_t result_count = wasm_functype_results(type)->size;
  wasm_functype_delete(type);

  wasmtime_val_t results[VALUE_LIMIT];
  wasm_trap_t *trap = NULL;
  wasmtime_error_t *error = wasmtime_func_call(session->context, &item.of.func, arguments,
                                               argument_count, results, result_count, &trap);
  if (error || trap) {
    answer_failure(session, "error", error, trap);
  } else {
    answer_values(session, results, result_count);
  }
}

static void open_store(session_t *session) {
  session->store = wasmtime_store_new(session->engine, NULL, NULL);
  session->context = wasmtime_store_context(session->store);
  session->linker = wasmtime_linker_new(session->engine);
  wasmtime_linker_allow_shadowing(session->linker, true);
  memset(session->instances, 0, sizeof session->instances);
}

static void close_store(session_t *session) {
  wasmtime_linker_delete(session->linker);
  wasmtime_store_delete(session->store);
}

static void reset(session_t *session, const command_t *command) {
  (void)command;
  close_store(session);
  open_store(session);
  answer(session, "return", (ws_bytes_t){0});
}

static ws_status_t step(void *context, ws_reader_t *input, ws_writer_t *output) {
  static const struct {
    const char *name;
    void (*perform)(session_t *session, const command_t *command);
  } verbs[] = {{"assemble", assemble},
               {"validate", validate},
               {"instantiate", instantiate},
               {"register", register_instance},
               {"get", get},
               {"collect", collect},
               {"invoke", invoke},
               {"reset", reset}};
  session_t *session = context;
  ws_bytes_t verb = ws_read_sized(input);
  size_t slot = batch_read_number(input);
  if (slot >= SLOT_LIMIT) return ws_error("too many instances");
  command_t command = {.instance = &session->instances[slot]};
  command.name = ws_read_sized(input);
  command.data = ws_read_sized(input);
  for (size_t i = 0; i < WS_COUNT_OF(verbs); i++) {
    if (!ws_bytes_are(verb, verbs[i].name)) continue;
    session->output = output;
    verbs[i].perform(session, &command);
    session->output = NULL;
    return WS_OK;
  }
  return ws_error("unknown verb %.*s", WS_BYTES_ARGUMENTS(verb));
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  wasm_config_t *config = wasm_config_new();
  wasmtime_config_wasm_gc_set(config, true);
  wasmtime_config_wasm_function_references_set(config, true);
  wasmtime_config_wasm_exceptions_set(config, true);
  wasmtime_config_wasm_threads_set(config, true);
  wasmtime_config_shared_memory_set(config, true);
  wasmtime_config_wasm_wide_arithmetic_set(config, true);
  wasmtime_config_wasm_custom_page_sizes_set(config, true);
  wasmtime_config_parallel_compilation_set(config, false);
  static session_t session;
  session.engine = wasm_engine_new_with_config(config);
  open_store(&session);
  int exit_status = batch_run(argv[1], argv[2], step, &session);
  close_store(&session);
  wasm_engine_delete(session.engine);
  return exit_status;
}

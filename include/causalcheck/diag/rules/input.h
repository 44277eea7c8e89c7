#pragma once

#include <array>

#include "causalcheck/diag/rule.h"

namespace causalcheck {

inline constexpr Rule kInputUnreadable{
    .id = "input-unreadable",
    .severity = Severity::Error,
    .summary = "A file cannot be opened, or is not a design.",
    .explanation =
        "The file is missing, empty, binary or not UTF-8, or neither its extension nor a `kind` "
        "key says what it holds. Nothing in it was checked.",
    .help = "Pass the text form of a design, saved as UTF-8.",
};

inline constexpr Rule kInputSyntax{
    .id = "input-syntax",
    .severity = Severity::Error,
    .summary = "The text does not follow the grammar of its format.",
    .explanation =
        "Reading stops at the first syntax error, so nothing in the file was checked. An error at "
        "the very end usually means that the file was cut off.",
    .help = "Correct the text at the marked place, or generate the file again.",
};

inline constexpr Rule kInputUnknownKey{
    .id = "input-unknown-key",
    .severity = Severity::Error,
    .summary = "A JSON object has a key that its format does not define.",
    .explanation =
        "A misspelt key would silently drop part of the design, such as a wait, so it is refused. "
        "`$schema` and keys that start with `x-` are free for your own use.",
    .help = "Correct the key, or start it with `x-`.",
};

inline constexpr Rule kInputDuplicateKey{
    .id = "input-duplicate-key",
    .severity = Severity::Error,
    .summary = "A JSON object has the same key twice.",
    .explanation = "JSON readers disagree on which value counts, so the design is ambiguous.",
    .help = "Remove one of the two, or merge their values.",
};

inline constexpr Rule kInputMissingKey{
    .id = "input-missing-key",
    .severity = Severity::Error,
    .summary = "Something that the format requires is absent.",
    .explanation = "The key or attribute has no default, so the design cannot be read without it.",
    .help = "Add it. `causalcheck schema KIND` prints the JSON formats.",
};

inline constexpr Rule kInputBadValue{
    .id = "input-bad-value",
    .severity = Severity::Error,
    .summary = "A value has the wrong type or is out of range.",
    .explanation =
        "Numbers are never rounded or wrapped to fit. In JSON, a 64-bit number may also be written "
        "as a decimal or `0x` string.",
    .help = "Give a value of the kind that the message names.",
};

inline constexpr Rule kInputUnknownId{
    .id = "input-unknown-id",
    .severity = Severity::Error,
    .summary = "A name refers to nothing that the design declares.",
    .explanation = "Names are case-sensitive, and each kind of element has names of its own.",
    .help = "Correct the name, or declare it.",
};

inline constexpr Rule kInputDuplicateId{
    .id = "input-duplicate-id",
    .severity = Severity::Error,
    .summary = "Two elements of one kind have the same name.",
    .explanation = "A reference to that name could mean either of them.",
    .help = "Rename one of the two.",
};

inline constexpr Rule kInputLimit{
    .id = "input-limit",
    .severity = Severity::Error,
    .summary = "The input is larger or more deeply nested than the stated limits.",
    .explanation =
        "The limits lie well above real designs. They make a damaged or runaway file fail quickly "
        "instead of using up time and memory.",
    .help = "Split the design, or check the program that generated it.",
};

inline constexpr std::array kInputRules{
    &kInputUnreadable, &kInputSyntax,    &kInputUnknownKey,  &kInputDuplicateKey, &kInputMissingKey,
    &kInputBadValue,   &kInputUnknownId, &kInputDuplicateId, &kInputLimit,
};

}  // namespace causalcheck

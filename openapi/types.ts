// Generated from openapi.json by `npm run openapi`.
export interface paths {
    "/openapi.json": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** This document */
        get: operations["getOpenApi"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/healthz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Whether the process lives */
        get: operations["getHealth"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/readyz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Whether the service can scan now */
        get: operations["getReadiness"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rulesets": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the rule sets */
        get: operations["listRuleSets"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rulesets/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a rule set */
        get: operations["getRuleSet"];
        /**
         * Create or replace a rule set
         * @description Takes JSON or, with `format`, a file. The matching flags in the query apply to each rule of a list. Needs an `admin` key, or one with a scope.
         */
        put: operations["putRuleSet"];
        post?: never;
        /**
         * Delete a rule set
         * @description Scans and jobs that are using it run on. Needs an `admin` key, or one with a scope.
         */
        delete: operations["deleteRuleSet"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/scan": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Scan text, bytes or files */
        post: operations["scan"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/scan/{ruleset}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Scan a streamed body
         * @description The body is the content, whatever its type, unless it is a JSON scan request. In `multipart/form-data`, each part is an input.
         */
        post: operations["scanUpload"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/redact": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Redact text, bytes or files */
        post: operations["redact"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/redact/{ruleset}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Redact a streamed body
         * @description The body is the content, and the answer is the same with its secrets replaced. A failure after the answer has begun cuts it off, which clients report as an error. `countOnly`, `countByInput`, `revealSecret`, `maxHitsPerRule`, `inlineAllow` and `inlineAllowSecrets` do not apply.
         */
        post: operations["redactUpload"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/jobs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the jobs
         * @description A key with a scope sees that scope's jobs, and any other `scan` key those that it made.
         */
        get: operations["listJobs"];
        put?: never;
        /** Scan text, bytes or files as a job */
        post: operations["createJob"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/jobs/upload/{ruleset}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Scan a streamed body as a job
         * @description The body is the content, whatever its type, unless it is a JSON scan request. In `multipart/form-data`, each part is an input.
         */
        post: operations["createUploadJob"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/jobs/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a job's state */
        get: operations["getJob"];
        put?: never;
        post?: never;
        /** Stop a job, and remove it and its data */
        delete: operations["deleteJob"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/jobs/{id}/hits": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a job's hits
         * @description JSON waits until the job is done, and is an error if it failed. A page that is not the last has `next`, and a `Link` to it. A stream follows the job as it runs. While it has nothing to send, it sends a comment or, in NDJSON, a space.
         */
        get: operations["getJobHits"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/jobs/{id}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Stop a job
         * @description The hits committed so far stay readable. A job that is done is left as it is.
         */
        post: operations["cancelJob"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/datasets": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the datasets
         * @description Needs an `admin` key, or one with a scope.
         */
        get: operations["listDatasets"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/datasets/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a dataset's size
         * @description Needs an `admin` key, or one with a scope.
         */
        get: operations["getDataset"];
        /**
         * Create or replace a dataset
         * @description Content is stored, and a `path` or `s3` is a reference to something that must exist. Scans and jobs under way keep the old content. Needs an `admin` key, or one with a scope.
         */
        put: operations["putDataset"];
        post?: never;
        /**
         * Delete a dataset
         * @description Scans and jobs that are using it run on. Needs an `admin` key, or one with a scope.
         */
        delete: operations["deleteDataset"];
        options?: never;
        head?: never;
        /**
         * Set how long a dataset keeps its uploads
         * @description Those that are older already are removed at once. Needs an `admin` key, or one with a scope.
         */
        patch: operations["updateDataset"];
        trace?: never;
    };
    "/v1/datasets/{name}/inputs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List a dataset's inputs
         * @description A folder, an S3 prefix or an archive is one input here. Needs an `admin` key, or one with a scope.
         */
        get: operations["listDatasetInputs"];
        put?: never;
        /**
         * Add a streamed body to a dataset
         * @description The body is the content, whatever its type, unless it is a JSON scan request. In `multipart/form-data`, each part is an input. The same name with the same bytes again changes nothing. With other bytes, both are kept. Needs an `admin` key, or one with a scope.
         */
        post: operations["addDatasetInputs"];
        /**
         * Remove inputs from a dataset
         * @description Removes what the same query lists. It needs at least one parameter. Scans and jobs under way keep the old content. Needs an `admin` key, or one with a scope.
         */
        delete: operations["removeDatasetInputs"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/plan": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Ask the launch policy
         * @description The function that steers each batch, on numbers of your own. Nothing is launched.
         */
        post: operations["plan"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/caller": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read your own key's role and scope */
        get: operations["getCaller"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/devices": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the devices, with their memory and roofline */
        get: operations["listDevices"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/kernels": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read the kernel cache */
        get: operations["getKernels"];
        put?: never;
        post?: never;
        /**
         * Clear the kernel cache
         * @description Needs an `admin` key.
         */
        delete: operations["clearKernels"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/telemetry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Follow every batch's telemetry
         * @description Only an admin sees the batches of other scopes.
         */
        get: operations["watchTelemetry"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read metrics for Prometheus */
        get: operations["getMetrics"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The console */
        get: operations["getConsole"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /**
         * @description An error, as in RFC 9457.
         * @example {
         *       "type": "urn:hitstream:error:ruleset_not_found",
         *       "title": "No such rule set",
         *       "status": 404,
         *       "code": "ruleset_not_found",
         *       "detail": "There is no rule set named \"tokens\": create it with PUT /v1/rulesets/{name}."
         *     }
         */
        Problem: {
            type: string;
            title: string;
            status: number;
            /** @description Stable. Today: invalid_request, upload_cut, unauthorized, forbidden, host_forbidden, origin_forbidden, path_forbidden, bucket_forbidden, not_found, ruleset_not_found, job_not_found, dataset_not_found, not_acceptable, timeout, request_timeout, ruleset_reserved, ruleset_in_use, precondition_failed, limit_exceeded, spool_full, unsupported_media_type, invalid_rules, rules_too_costly, not_redactable, idempotency_key_reused, queue_full, rate_limited, headers_too_large, overflow, invalid_limits, budget_exceeded, cancelled, internal, worker_failed, unavailable, disk_error. */
            code: string;
            /** @description What to change. */
            detail: string;
            errors?: components["schemas"]["RuleError"][];
        };
        /**
         * @example {
         *       "ruleId": "r2",
         *       "offset": 1,
         *       "message": "invalid repeat `{2,1}`: its minimum is above its maximum"
         *     }
         */
        RuleError: {
            ruleId: string;
            /**
             * Format: int64
             * @description In UTF-8 bytes from the start of the pattern.
             */
            offset: number;
            message: string;
            /** @description The flag of the limit that the rule passes, if that is its fault. */
            limit?: string;
        };
        /**
         * @example {
         *       "status": "ok"
         *     }
         */
        Health: {
            /** @enum {string} */
            status: "ok";
        };
        /**
         * @example {
         *       "status": "ok",
         *       "backend": "gpu",
         *       "device": "nvidia-h100-80gb-hbm3"
         *     }
         */
        Readiness: {
            /** @enum {string} */
            status: "ok";
            /** @enum {string} */
            backend: "gpu" | "cpu";
            device: string;
        };
        /**
         * @example {
         *       "role": "scan",
         *       "name": "ci"
         *     }
         */
        Caller: {
            /**
             * @description Without keys, everyone is an admin.
             * @enum {string}
             */
            role: "scan" | "admin";
            /** @description The key's name. */
            name?: string;
            /** @description Its scope, whose rule sets and datasets it may change. */
            scope?: string;
        };
        /**
         * @description Tests that excuse a match. It needs at least one.
         * @example {
         *       "paths": [
         *         "^test/"
         *       ],
         *       "stopwords": [
         *         "example"
         *       ]
         *     }
         */
        Allowlist: {
            description?: string;
            /** @description Passes if one equals the scan's `commit`, ignoring case. */
            commits?: string[];
            /** @description Regexes. Passes if one matches the input's name. */
            paths?: string[];
            /** @description Passes if one matches the `regexTarget`. */
            regexes?: string[];
            /**
             * @description By default `secret`. With `before` or `after`, up to 64 bytes of the line that touch the match.
             * @enum {string}
             */
            regexTarget?: "secret" | "match" | "line" | "before" | "after";
            /** @description Passes if one is in the secret, ignoring case. */
            stopwords?: string[];
            /** @description `regexes` and `stopwords` fail for a secret that looks generated, and not like a name. */
            unlessRandom?: boolean;
            /** @description Passes if true. CEL, with the data and functions of Betterleaks' filters. */
            expression?: string;
            /** @description `OR` (the default): any test passes. `AND`: every test that is given passes. */
            condition?: string;
        };
        /**
         * @description Another rule that must hit within 100,000 bytes. Its own `keywords` and `required` do not count.
         * @example {
         *       "id": "user",
         *       "withinLines": 3
         *     }
         */
        Requirement: {
            /** @description A rule of the same set. */
            id: string;
            /**
             * Format: int64
             * @description How far apart their first lines may be.
             */
            withinLines?: number;
            /**
             * Format: int64
             * @description How far apart their first columns may be.
             */
            withinColumns?: number;
        };
        /**
         * @description Has exactly one of `regex`, `literal`, `hex` and `address`, or only a `path`, and then hits once at 0..0.
         * @example {
         *       "id": "token",
         *       "regex": "tok_[a-z0-9]{8}"
         *     }
         */
        Rule: {
            /** @description Unique in the set. */
            id: string;
            /** @description In the syntax of RE2, plus the flag `(?R)`. Counts are at most 1,000, also where nested ones multiply. */
            regex?: string;
            /** @description Text to find as it stands. */
            literal?: string;
            /** @description Bytes such as `4d 5a ?? 00`, where `?` is any digit. */
            hex?: string;
            /** @description An IP address, `address/bits` or `first-last`. It hits addresses in any spelling. */
            address?: string;
            /** @description Match with Unicode simple case folding. */
            caseInsensitive?: boolean;
            /** @description Take each byte as a character, instead of reading UTF-8. Write high bytes as `\xNN`. */
            bytes?: boolean;
            /** @description A match may not touch a digit, `_`, an accent or a letter that has case. With `bytes`, only ASCII counts. */
            wholeWord?: boolean;
            /** @description For a literal: a hit is a whole domain, IPv4 address or hash, or a URL with what lies under it. */
            indicator?: boolean;
            /** @description For a literal that is an MD5, SHA-1 or SHA-256: it also hits, at 0..0, an input with that digest. */
            digest?: boolean;
            description?: string;
            /** @enum {string} */
            severity?: "info" | "low" | "medium" | "high" | "critical";
            tags?: string[];
            /** @description A rule's own fields, such as a feed's other columns. They come back with each hit. */
            metadata?: {
                [key: string]: string;
            };
            /** @description Texts that the rule must hit, for `hitstream rules test`. */
            examples?: string[];
            /** @description Texts that it must not hit. */
            negativeExamples?: string[];
            /**
             * Format: int64
             * @description The capture group that is the secret; by default the whole match.
             */
            secretGroup?: number;
            /** @description The secret's Shannon entropy, in bits, must be above this. */
            minEntropy?: number;
            /**
             * @description A checksum that the secret must pass. Separators are passed over.
             * @enum {string}
             */
            validator?: "luhn" | "payment-card" | "iban" | "verhoeff" | "bitcoin" | "aba-routing" | "au-medicare" | "au-tfn" | "be-national-number" | "br-cpf" | "ch-ahv" | "cl-rut" | "cn-resident-id" | "de-social-security" | "de-tax-id" | "es-nif" | "fi-personal-identity-code" | "fr-nir" | "ie-pps" | "it-fiscal-code" | "mx-curp" | "nl-bsn" | "no-national-id" | "pl-pesel" | "se-personnummer" | "sg-nric" | "th-national-id" | "tr-national-id" | "uk-nhs" | "us-npi";
            /** @description A regex that the input's name must match. */
            path?: string;
            /** @description One must occur within 100,000 bytes of the match, in any case. Each has at most 1,024 bytes. */
            keywords?: string[];
            /** @description The rule runs only as another's requirement. */
            skipReport?: boolean;
            /** @description A match that one of these excuses is dropped. */
            allow?: components["schemas"]["Allowlist"][];
            required?: components["schemas"]["Requirement"][];
            context?: components["schemas"]["RuleContext"];
            /** @description The id of a regex rule whose search this one shares: it is tried only where a match of that one starts. Of the rules that match there, one without `words` wins, or else the one whose word is nearest. For matches of up to 512 bytes. */
            foundBy?: string;
            /** @description A match in the header of a table picks the column that it starts in. The hits are that column's cells, and the filters test those. For matches of up to 512 bytes. */
            column?: boolean;
            /** @description Matches may start inside each other, so one that fails its `validator` hides no other. For matches of up to 512 bytes. */
            overlapping?: boolean;
        };
        /**
         * @description Words that a match needs, or that rule it out. Case, accents and the gaps between words do not matter. A `*` at the end stands for any ending. Near words lie within 256 bytes, and the keys of other fields do not count.
         * @example {
         *       "words": [
         *         "customer number"
         *       ],
         *       "notFieldWords": [
         *         "time"
         *       ]
         *     }
         */
        RuleContext: {
            /** @description One of these must be near the match or in its field's name, unless one of `fieldWords` is. */
            words?: string[];
            /** @description As `words`, but they count only in the field's name. */
            fieldWords?: string[];
            /** @description One of these near the match, or in its field's name, drops it. */
            notWords?: string[];
            /** @description As `notWords`, but they count only in the field's name. */
            notFieldWords?: string[];
            /** @description With one of these in the field's name, no word drops the match. */
            exceptFieldWords?: string[];
            /**
             * Format: int64
             * @description How many words before the match are near; by default 10.
             */
            before?: number;
            /**
             * Format: int64
             * @description How many words after the match are near; by default 4.
             */
            after?: number;
        };
        /**
         * @example {
         *       "rules": [
         *         {
         *           "id": "token",
         *           "regex": "tok_[a-z0-9]{8}"
         *         }
         *       ]
         *     }
         */
        RuleSetDefinition: {
            /** @description Needed without `extends`. One with the id of a base's rule replaces it. */
            rules?: components["schemas"]["Rule"][];
            /** @description Sets whose rules it has too, as they are when a scan starts. */
            extends?: string[];
            /** @description Which rules of `extends` to leave out. */
            omit?: {
                /** @description Rules with one of these ids. */
                ids?: string[];
                /** @description Rules with one of these tags. */
                tags?: string[];
            };
            /** @description Scans without a `decode` option undo all layers for these rules, or only `percent` and `address`. */
            decodesLayers?: boolean | "percent";
            /** @description Allowlists for every rule, also those of `extends`. */
            allow?: components["schemas"]["Allowlist"][];
            /**
             * @description Read `rules` as gitleaks does: line feeds are trimmed from a match, the secret is the first group that is not empty, and a rule with `generic` in its id gives way to a hit on its line that holds its secret. With the tag `fallback`, it gives way to any that overlaps. A fallback with `cell` or `tail` takes the rest of its unquoted value. Among those of its severity a `cell` wins, and a `tail` only adds to a redaction what they leave. With `whole`, a rule that has a generic one as `required` gives way wherever that does.
             * @enum {string}
             */
            dialect?: "gitleaks";
            /** @description Ignored, so that a set that was read can be sent back. */
            name?: string;
            /** @description Ignored, so that a set that was read can be sent back. */
            digest?: string;
            /**
             * Format: int64
             * @description Ignored, so that a set that was read can be sent back.
             */
            ruleCount?: number;
            /** @description Ignored, so that a set that was read can be sent back. */
            etag?: string;
            /** @description Ignored, so that a set that was read can be sent back. */
            format?: string;
            /** @description Ignored, so that a set that was read can be sent back. */
            readOnly?: boolean;
            /** @description Ignored, so that a set that was read can be sent back. */
            scope?: string;
            /** @description Ignored, so that a set that was read can be sent back. */
            rejected?: unknown[];
            /** @description Ignored, so that a set that was read can be sent back. */
            warnings?: unknown[];
            /** @description If true the request is refused, since `rules` is only one page of a set. */
            partial?: boolean;
        };
        /**
         * @example {
         *       "name": "tokens",
         *       "etag": "\"5d41c0a7e3b9f2864c1d7a0b9e3f6c28\"",
         *       "digest": "9f2b0c1d5e7a48369f2b0c1d5e7a48369f2b0c1d5e7a48369f2b0c1d5e7a4836",
         *       "ruleCount": 1,
         *       "rejected": [],
         *       "warnings": []
         *     }
         */
        RuleSet: {
            name: string;
            /** @description The scope that it belongs to, if any. */
            scope?: string;
            /** @description For `If-Match`. It changes when other rules are stored under the name. */
            etag: string;
            /** @description The same for the same rules, in any order and under any name. */
            digest: string;
            /** Format: int64 */
            ruleCount: number;
            /**
             * @description How its file was read, if it came as one.
             * @enum {string}
             */
            format?: "json" | "gitleaks" | "yaml" | "literals" | "indicators" | "regexes";
            /** @description It is built in or from `--rules-dir`, and cannot be replaced or deleted. */
            readOnly?: boolean;
            /** @description The rules that `skipInvalid` left out. */
            rejected: components["schemas"]["RuleError"][];
            warnings: components["schemas"]["RuleWarning"][];
            /** @description Only when one set is read: a page of it, by id, without the rules of `extends`. */
            rules?: components["schemas"]["Rule"][];
            /** @description `rules` does not hold all of them. */
            partial?: boolean;
            /** @description Sets whose rules it has too, as they are when a scan starts. */
            extends?: string[];
            /** @description Which rules of `extends` to leave out. */
            omit?: {
                /** @description Rules with one of these ids. */
                ids?: string[];
                /** @description Rules with one of these tags. */
                tags?: string[];
            };
            /** @description Scans without a `decode` option undo all layers for these rules, or only `percent` and `address`. */
            decodesLayers?: boolean | "percent";
            /** @description Allowlists for every rule, also those of `extends`. */
            allow?: components["schemas"]["Allowlist"][];
            /**
             * @description Read `rules` as gitleaks does: line feeds are trimmed from a match, the secret is the first group that is not empty, and a rule with `generic` in its id gives way to a hit on its line that holds its secret. With the tag `fallback`, it gives way to any that overlaps. A fallback with `cell` or `tail` takes the rest of its unquoted value. Among those of its severity a `cell` wins, and a `tail` only adds to a redaction what they leave. With `whole`, a rule that has a generic one as `required` gives way wherever that does.
             * @enum {string}
             */
            dialect?: "gitleaks";
        };
        /**
         * @example {
         *       "rulesets": [
         *         {
         *           "name": "tokens",
         *           "etag": "\"5d41c0a7e3b9f2864c1d7a0b9e3f6c28\"",
         *           "digest": "9f2b0c1d5e7a48369f2b0c1d5e7a48369f2b0c1d5e7a48369f2b0c1d5e7a4836",
         *           "ruleCount": 1,
         *           "rejected": [],
         *           "warnings": []
         *         }
         *       ]
         *     }
         */
        RuleSetList: {
            rulesets: components["schemas"]["RuleSet"][];
        };
        /**
         * @example {
         *       "ruleId": "r1",
         *       "message": "the pattern matches only the empty string, so it never hits"
         *     }
         */
        RuleWarning: {
            ruleId: string;
            message: string;
        };
        /**
         * @description Part of a `dataset`: the inputs, and the files in its folders, for which every field holds.
         * @example {
         *       "prefix": "web/",
         *       "addedSince": "7d"
         *     }
         */
        Selection: {
            /** @description Only inputs with exactly this name. */
            name?: string;
            /** @description Only inputs whose names begin with this. */
            prefix?: string;
            /** @description Only inputs that were added then or later: an RFC 3339 time, a day in UTC, or an age such as `12h` or `30d`. */
            addedSince?: string;
            /** @description Only inputs that were added earlier: an RFC 3339 time, a day in UTC, or an age such as `12h` or `30d`. */
            addedBefore?: string;
        };
        /**
         * @description Has exactly one of `text`, `base64`, `path`, `s3` and `dataset`.
         * @example {
         *       "name": "config.env",
         *       "text": "KEY=tok_ab12cd34\n"
         *     }
         */
        Input: {
            /** @description By default the `path` or `s3` as given, or `input-N` with N from 0. */
            name?: string;
            /** @description Scanned as UTF-8. */
            text?: string;
            /** @description Any bytes. */
            base64?: string;
            /** @description A file or folder under a `--root`. */
            path?: string;
            /** @description An object or prefix in an `--s3-bucket`, as `s3://bucket/key`. The key is not percent-encoded. */
            s3?: string;
            /** @description A dataset. Its inputs keep their names, below `name` if that is given. */
            dataset?: string;
            where?: components["schemas"]["Selection"];
        };
        /**
         * @example {
         *       "reveal": true,
         *       "maxHitsPerRule": 100
         *     }
         */
        ScanOptions: {
            /** @description Add the matched `text` and its `lineText` to each hit. */
            reveal?: boolean;
            /**
             * Format: int64
             * @description With `reveal`, add this many lines `before` and `after`.
             */
            context?: number;
            /** @description Add `secretText` and `hiddenHashes`, for a program that compares secrets. Both give the secret away. */
            revealSecret?: boolean;
            /** @description Give only the summary. */
            countOnly?: boolean;
            /** @description Add `hitsByInput` to the summary. */
            countByInput?: boolean;
            /**
             * Format: int64
             * @description Report only each rule's first so many hits. Counts stay exact.
             */
            maxHitsPerRule?: number;
            /**
             * Format: int64
             * @description A deadline for the scan.
             */
            timeoutMs?: number;
            /**
             * @description By default `normal`.
             * @enum {string}
             */
            priority?: "low" | "normal" | "high";
            /** @description By default all for `secrets`, `pii` and gitleaks rules, and `bom` and `archive` for others, with `percent` and `address` for indicators. `[]` scans the bytes as they are. */
            decode?: ("bom" | "archive" | "base64" | "hex" | "percent" | "escape" | "wide" | "address" | "fullwidth")[];
            /** @description Fingerprints to suppress: a baseline. */
            ignore?: string[];
            /** @description Suppress hits on a line with `gitleaks:allow` or `hitstream:allow`. */
            inlineAllow?: boolean;
            /** @description Like `inlineAllow`, but not for indicators, nor for rules with the tag `pii`. */
            inlineAllowSecrets?: boolean;
            /** @description The commit that the inputs are from, for hits and for allowlists' `commits`. */
            commit?: string;
        };
        /**
         * @description They feed the launch policy, or force the launch. They change how a scan runs, never its hits.
         * @example {
         *       "topology": "sparse_frontier",
         *       "hitCapacity": 4096
         *     }
         */
        Hints: {
            /**
             * Format: int64
             * @description The states of the compiled rules.
             */
            graphNodeCount?: number;
            /**
             * Format: int64
             * @description Their transitions.
             */
            graphEdgeCount?: number;
            /**
             * Format: int64
             * @description The active share of the graph, where 10000 is all of it.
             */
            frontierDensityBps?: number;
            /**
             * Format: int64
             * @description The used share of device memory, where 10000 is all of it.
             */
            memoryPressureBps?: number;
            /**
             * Format: int64
             * @description How many rules take most of the work.
             */
            hotOpcodeCount?: number;
            /**
             * Format: int64
             * @description How many ranges are scanned often.
             */
            hotWindowCount?: number;
            /**
             * Format: int64
             * @description How often work has run again.
             */
            requeueCount?: number;
            /**
             * Format: int64
             * @description The age of the oldest waiting work.
             */
            maxPriorityAge?: number;
            /**
             * Format: int64
             * @description The most lanes in a workgroup.
             */
            workgroupSizeX?: number;
            /**
             * Format: int64
             * @description The workgroups wanted; 0 derives them.
             */
            workerGroups?: number;
            /**
             * Format: int64
             * @description The slots in the hit ring; 0 derives them.
             */
            hitCapacity?: number;
            /**
             * @description Forces the topology.
             * @enum {string}
             */
            topology?: "sparse_frontier" | "hybrid_frontier" | "dense_frontier" | "fused_dense" | "memory_constrained";
            /**
             * @description Forces the mode; `jit` waits for its compile.
             * @enum {string}
             */
            executionMode?: "interpreter" | "jit";
        };
        /**
         * @description Has either `ruleset`, or `rules`, `extends` or both.
         * @example {
         *       "rules": [
         *         {
         *           "id": "token",
         *           "regex": "tok_[a-z0-9]{8}"
         *         }
         *       ],
         *       "inputs": [
         *         {
         *           "name": "config.env",
         *           "text": "KEY=tok_ab12cd34\n"
         *         }
         *       ]
         *     }
         */
        ScanRequest: {
            /** @description The name of a rule set, or several with commas. */
            ruleset?: string;
            rules?: components["schemas"]["Rule"][];
            /** @description Sets whose rules it has too, as they are when a scan starts. */
            extends?: string[];
            /** @description Which rules of `extends` to leave out. */
            omit?: {
                /** @description Rules with one of these ids. */
                ids?: string[];
                /** @description Rules with one of these tags. */
                tags?: string[];
            };
            /** @description Scans without a `decode` option undo all layers for these rules, or only `percent` and `address`. */
            decodesLayers?: boolean | "percent";
            /** @description Allowlists for every rule, also those of `extends`. */
            allow?: components["schemas"]["Allowlist"][];
            /**
             * @description Read `rules` as gitleaks does: line feeds are trimmed from a match, the secret is the first group that is not empty, and a rule with `generic` in its id gives way to a hit on its line that holds its secret. With the tag `fallback`, it gives way to any that overlaps. A fallback with `cell` or `tail` takes the rest of its unquoted value. Among those of its severity a `cell` wins, and a `tail` only adds to a redaction what they leave. With `whole`, a rule that has a generic one as `required` gives way wherever that does.
             * @enum {string}
             */
            dialect?: "gitleaks";
            inputs: components["schemas"]["Input"][];
            options?: components["schemas"]["ScanOptions"];
            hints?: components["schemas"]["Hints"];
        };
        /**
         * @description Byte offsets, the end exclusive.
         * @example {
         *       "start": 6,
         *       "end": 18
         *     }
         */
        Span: {
            /** Format: int64 */
            start: number;
            /** Format: int64 */
            end: number;
        };
        /**
         * @description Where a match is in the decoded bytes. With only `escape` and `wide`, the hit and its `secret` have their own spans in the input. Otherwise the hit spans the encoded run, and its `secret` is in decoded offsets.
         * @example {
         *       "layers": [
         *         "base64"
         *       ],
         *       "start": 4,
         *       "end": 16
         *     }
         */
        Decoded: {
            /** @description From the outermost in. */
            layers: ("base64" | "hex" | "percent" | "escape" | "wide" | "address" | "fullwidth" | "gzip" | "zlib" | "zip")[];
            /** Format: int64 */
            start: number;
            /** Format: int64 */
            end: number;
        };
        /**
         * @example {
         *       "ruleId": "token",
         *       "input": "config.env",
         *       "inputIndex": 0,
         *       "start": 4,
         *       "end": 16,
         *       "line": 1,
         *       "column": 5,
         *       "endLine": 1,
         *       "endColumn": 17,
         *       "fingerprint": "76b3e9110d3792790000000100000005",
         *       "preview": "tok"
         *     }
         */
        Hit: {
            ruleId: string;
            /** @description The input's name. */
            input: string;
            /**
             * Format: int64
             * @description The input's place in the request, from 0.
             */
            inputIndex: number;
            /**
             * Format: int64
             * @description A byte offset.
             */
            start: number;
            /**
             * Format: int64
             * @description A byte offset, exclusive.
             */
            end: number;
            /**
             * Format: int64
             * @description From 1. A line feed ends a line.
             */
            line: number;
            /**
             * Format: int64
             * @description From 1, in code points. An invalid byte is one, and a byte order mark none.
             */
            column: number;
            /** Format: int64 */
            endLine: number;
            /** Format: int64 */
            endColumn: number;
            /** @description 32 hex digits: a hash of the rule, the input and the secret. For a secret that could be guessed, its line, column, length and preview take its place, unless the service has a fingerprint key. */
            fingerprint: string;
            /** @description The fingerprints of `generic` hits that gave way to this one and, for a decoded hit, of the same secret undecoded. They suppress it too. */
            replaces?: string[];
            /** @description The same for one secret under any rule and in any input. A secret that could be guessed has one only if the service has a fingerprint key. */
            secretId?: string;
            /** @description The start of the secret: at most 4 characters, and at most a quarter of it. Of a weak password, one. */
            preview: string;
            /** @description The rule's set, if the scan names several. */
            ruleset?: string;
            secret?: components["schemas"]["Span"];
            decoded?: components["schemas"]["Decoded"];
            /** @description The scan's `commit` option. */
            commit?: string;
            /** @description In a report of `hitstream scan --git`: the commit's author, as `name <address>`. */
            author?: string;
            /**
             * Format: date-time
             * @description Likewise, when the commit was written.
             */
            date?: string;
            /** @description Likewise, whether the secret is still anywhere in `HEAD`, if that is known. */
            inHead?: boolean;
            /** @description The key or column that the secret stands under. It is left out if the name may be a secret itself. */
            field?: string;
            /** @enum {string} */
            severity?: "info" | "low" | "medium" | "high" | "critical";
            /** @description A rule's own fields, such as a feed's other columns. They come back with each hit. */
            metadata?: {
                [key: string]: string;
            };
            /** @description With `reveal`. Invalid bytes become U+FFFD. */
            text?: string;
            /** @description The match is longer than `--max-reveal`. */
            textTruncated?: boolean;
            /** @description With `reveal`: its line, at most 4 KiB around the match. */
            lineText?: string;
            /** @description With `reveal` and `context`: the lines before. */
            before?: string[];
            /** @description Likewise, the lines after. */
            after?: string[];
            /** @description With `revealSecret`: the decoded secret, cut at `--max-reveal`. */
            secretText?: string;
            /** @description With `revealSecret`: the hashes that fingerprints of places stand in for. They suppress the hit too. */
            hiddenHashes?: string[];
        };
        /**
         * @description Something that was not fully scanned.
         * @example {
         *       "input": "logs/old",
         *       "code": "unreadable",
         *       "message": "It cannot be read (EACCES: permission denied)."
         *     }
         */
        Skip: {
            input: string;
            /** @enum {string} */
            code: "unreadable" | "encrypted" | "damaged" | "unsupported" | "limit";
            message: string;
        };
        /**
         * @description Milliseconds, summed over workers.
         * @example {
         *       "queued": 0.1,
         *       "read": 0.02,
         *       "upload": 0.01,
         *       "device": 0.4,
         *       "resolve": 0.1
         *     }
         */
        StageTimes: {
            /** @description Waiting for a worker. */
            queued: number;
            /** @description Reading inputs. */
            read: number;
            /** @description Copying them from staging memory to a GPU. */
            upload: number;
            /** @description Filter, verify and locate; on a GPU, the kernels' own time. */
            device: number;
            /** @description Exact spans, positions and fingerprints. */
            resolve: number;
        };
        /**
         * @description Milliseconds: each stage's time, divided by how many batches it can work on at once.
         * @example {
         *       "list": 0.01,
         *       "read": 0.02,
         *       "upload": 0.01,
         *       "device": 0.4,
         *       "resolve": 0.1,
         *       "render": 0.2
         *     }
         */
        BusyTimes: {
            /** @description Waiting for the next inputs: listing folders and checking a dataset. */
            list: number;
            read: number;
            upload: number;
            device: number;
            resolve: number;
            /** @description Capping, counting and writing hits. */
            render: number;
        };
        /**
         * @example {
         *       "backend": "gpu",
         *       "batches": 1,
         *       "ms": 1.2,
         *       "frontier": 1,
         *       "survivors": 1,
         *       "requeues": 0,
         *       "stages": {
         *         "queued": 0.1,
         *         "read": 0.02,
         *         "upload": 0.01,
         *         "device": 0.4,
         *         "resolve": 0.1
         *       },
         *       "busyMs": {
         *         "list": 0.01,
         *         "read": 0.02,
         *         "upload": 0.01,
         *         "device": 0.4,
         *         "resolve": 0.1,
         *         "render": 0.2
         *       },
         *       "slowestStage": "device"
         *     }
         */
        ScanTelemetry: {
            /** @enum {string} */
            backend: "gpu" | "cpu" | "mixed";
            /** Format: int64 */
            batches: number;
            /** @description From the start of the scan to its summary. */
            ms: number;
            /**
             * Format: int64
             * @description Candidates that the filter found.
             */
            frontier: number;
            /**
             * Format: int64
             * @description Candidates that verification kept.
             */
            survivors: number;
            /**
             * Format: int64
             * @description How often work ran again, after an overflow or a lost worker.
             */
            requeues: number;
            stages: components["schemas"]["StageTimes"];
            busyMs?: components["schemas"]["BusyTimes"];
            /**
             * @description The stage with the most `busyMs`. A job that scanned nothing, or that an earlier release ran, has neither.
             * @enum {string}
             */
            slowestStage?: "list" | "read" | "upload" | "device" | "resolve" | "render";
        };
        /**
         * @example {
         *       "status": "complete",
         *       "inputs": 1,
         *       "bytes": 17,
         *       "hits": 1,
         *       "hitsByRule": {
         *         "token": 1
         *       },
         *       "suppressed": 0,
         *       "skipped": [],
         *       "truncatedRules": [],
         *       "ruleset": "tokens",
         *       "telemetry": {
         *         "backend": "gpu",
         *         "batches": 1,
         *         "ms": 1.2,
         *         "frontier": 1,
         *         "survivors": 1,
         *         "requeues": 0,
         *         "stages": {
         *           "queued": 0.1,
         *           "read": 0.02,
         *           "upload": 0.01,
         *           "device": 0.4,
         *           "resolve": 0.1
         *         },
         *         "busyMs": {
         *           "list": 0.01,
         *           "read": 0.02,
         *           "upload": 0.01,
         *           "device": 0.4,
         *           "resolve": 0.1,
         *           "render": 0.2
         *         },
         *         "slowestStage": "device"
         *       }
         *     }
         */
        Summary: {
            /**
             * @description `complete` only if every byte met every rule and every hit was reported.
             * @enum {string}
             */
            status: "complete" | "partial" | "failed" | "cancelled";
            /** Format: int64 */
            inputs: number;
            /** Format: int64 */
            bytes: number;
            /**
             * Format: int64
             * @description After filters and suppression, and before caps.
             */
            hits: number;
            hitsByRule: {
                [key: string]: number;
            };
            /** @description With `countByInput`: the hits of each input that has any, by name. */
            hitsByInput?: {
                [key: string]: number;
            };
            /**
             * Format: int64
             * @description The hits that `hitsByInput` leaves out, once it has 100,000 names.
             */
            unlistedHits?: number;
            /**
             * Format: int64
             * @description By `ignore` and `inlineAllow`.
             */
            suppressed: number;
            /** @description The first 1,000 skips. Streams and jobs give every one as an event. */
            skipped: components["schemas"]["Skip"][];
            /** @description How many more skips there were, if any. */
            unlistedSkips?: number;
            /** @description How many links in folders are broken or lead out of the roots, if any. They are no skips. */
            unfollowedLinks?: number;
            /** @description The rules that lost hits to a cap. */
            truncatedRules: string[];
            /** @description Its name, or `(inline)`. */
            ruleset: string;
            telemetry: components["schemas"]["ScanTelemetry"];
            error?: components["schemas"]["Problem"];
        };
        /**
         * @example {
         *       "hits": [
         *         {
         *           "ruleId": "token",
         *           "input": "config.env",
         *           "inputIndex": 0,
         *           "start": 4,
         *           "end": 16,
         *           "line": 1,
         *           "column": 5,
         *           "endLine": 1,
         *           "endColumn": 17,
         *           "fingerprint": "76b3e9110d3792790000000100000005",
         *           "preview": "tok"
         *         }
         *       ],
         *       "summary": {
         *         "status": "complete",
         *         "inputs": 1,
         *         "bytes": 17,
         *         "hits": 1,
         *         "hitsByRule": {
         *           "token": 1
         *         },
         *         "suppressed": 0,
         *         "skipped": [],
         *         "truncatedRules": [],
         *         "ruleset": "tokens",
         *         "telemetry": {
         *           "backend": "gpu",
         *           "batches": 1,
         *           "ms": 1.2,
         *           "frontier": 1,
         *           "survivors": 1,
         *           "requeues": 0,
         *           "stages": {
         *             "queued": 0.1,
         *             "read": 0.02,
         *             "upload": 0.01,
         *             "device": 0.4,
         *             "resolve": 0.1
         *           },
         *           "busyMs": {
         *             "list": 0.01,
         *             "read": 0.02,
         *             "upload": 0.01,
         *             "device": 0.4,
         *             "resolve": 0.1,
         *             "render": 0.2
         *           },
         *           "slowestStage": "device"
         *         }
         *       }
         *     }
         */
        ScanResult: {
            /** @description By input, `start` and `ruleId`. */
            hits: components["schemas"]["Hit"][];
            summary: components["schemas"]["Summary"];
            /**
             * Format: int64
             * @description In a page of a job's hits that is not the last: `after` for the next.
             */
            next?: number;
        };
        /**
         * @description SARIF 2.1.0 with one run. Skips and caps are notifications of its invocation.
         * @example {
         *       "version": "2.1.0",
         *       "runs": [
         *         {
         *           "tool": {
         *             "driver": {
         *               "name": "hitstream",
         *               "rules": []
         *             }
         *           },
         *           "results": []
         *         }
         *       ]
         *     }
         */
        SarifLog: {
            version: string;
            runs: {
                [key: string]: unknown;
            }[];
        } & {
            [key: string]: unknown;
        };
        /**
         * @description A `ScanRequest`, which may have labels.
         * @example {
         *       "ruleset": "tokens",
         *       "inputs": [
         *         {
         *           "path": "exports"
         *         }
         *       ],
         *       "labels": {
         *         "pipeline": "nightly"
         *       }
         *     }
         */
        JobRequest: {
            /** @description The name of a rule set, or several with commas. */
            ruleset?: string;
            rules?: components["schemas"]["Rule"][];
            /** @description Sets whose rules it has too, as they are when a scan starts. */
            extends?: string[];
            /** @description Which rules of `extends` to leave out. */
            omit?: {
                /** @description Rules with one of these ids. */
                ids?: string[];
                /** @description Rules with one of these tags. */
                tags?: string[];
            };
            /** @description Scans without a `decode` option undo all layers for these rules, or only `percent` and `address`. */
            decodesLayers?: boolean | "percent";
            /** @description Allowlists for every rule, also those of `extends`. */
            allow?: components["schemas"]["Allowlist"][];
            /**
             * @description Read `rules` as gitleaks does: line feeds are trimmed from a match, the secret is the first group that is not empty, and a rule with `generic` in its id gives way to a hit on its line that holds its secret. With the tag `fallback`, it gives way to any that overlaps. A fallback with `cell` or `tail` takes the rest of its unquoted value. Among those of its severity a `cell` wins, and a `tail` only adds to a redaction what they leave. With `whole`, a rule that has a generic one as `required` gives way wherever that does.
             * @enum {string}
             */
            dialect?: "gitleaks";
            inputs: components["schemas"]["Input"][];
            options?: components["schemas"]["ScanOptions"];
            hints?: components["schemas"]["Hints"];
            /** @description Your own names and values, by which jobs can be listed. A value has no comma. */
            labels?: {
                [key: string]: string;
            };
        };
        /**
         * @description What a job was given: its first 20 inputs and, if they came with it, its first 20 rules. Texts are cut at 200 characters.
         * @example {
         *       "inputs": [
         *         {
         *           "source": "path",
         *           "name": "logs"
         *         }
         *       ],
         *       "inputCount": 1
         *     }
         */
        JobOutline: {
            inputs: {
                /** @enum {string} */
                source: "upload" | "path" | "s3" | "dataset";
                name: string;
            }[];
            /** Format: int64 */
            inputCount: number;
            rules?: {
                id: string;
                regex?: string;
            }[];
            /** Format: int64 */
            ruleCount?: number;
            extends?: string[];
        };
        /**
         * @description What has been scanned and committed.
         * @example {
         *       "inputs": 12,
         *       "bytes": 73400320,
         *       "hits": 3
         *     }
         */
        JobProgress: {
            /**
             * Format: int64
             * @description Those begun.
             */
            inputs: number;
            /** Format: int64 */
            bytes: number;
            /**
             * Format: int64
             * @description Before caps.
             */
            hits: number;
        };
        /**
         * @example {
         *       "id": "0b0e7a52-6f0c-4f3e-9d55-3c1f4a8e2b17",
         *       "state": "running",
         *       "ruleset": "tokens",
         *       "priority": "normal",
         *       "createdAt": "2026-01-15T09:30:00.000Z",
         *       "progress": {
         *         "inputs": 12,
         *         "bytes": 73400320,
         *         "hits": 3
         *       }
         *     }
         */
        Job: {
            id: string;
            /** @description The scope that it belongs to, if any. */
            scope?: string;
            /**
             * @description Once it is `done`, the summary's `status` says how it ended.
             * @enum {string}
             */
            state: "queued" | "running" | "done";
            /** @description Its name, or `(inline)`. */
            ruleset: string;
            /** @enum {string} */
            priority: "low" | "normal" | "high";
            /** @description Your own names and values, by which jobs can be listed. A value has no comma. */
            labels?: {
                [key: string]: string;
            };
            /** Format: date-time */
            createdAt: string;
            /**
             * Format: date-time
             * @description `--job-ttl` counts from here.
             */
            endedAt?: string;
            outline?: components["schemas"]["JobOutline"];
            progress: components["schemas"]["JobProgress"];
            summary?: components["schemas"]["Summary"];
        };
        /**
         * @example {
         *       "jobs": [
         *         {
         *           "id": "0b0e7a52-6f0c-4f3e-9d55-3c1f4a8e2b17",
         *           "state": "running",
         *           "ruleset": "tokens",
         *           "priority": "normal",
         *           "createdAt": "2026-01-15T09:30:00.000Z",
         *           "progress": {
         *             "inputs": 12,
         *             "bytes": 73400320,
         *             "hits": 3
         *           }
         *         }
         *       ]
         *     }
         */
        JobList: {
            jobs: components["schemas"]["Job"][];
        };
        /**
         * @example {
         *       "inputs": [
         *         {
         *           "name": "config.env",
         *           "text": "KEY=tok_ab12cd34\n"
         *         }
         *       ]
         *     }
         */
        DatasetDefinition: {
            /** @description As in a scan, but none may be a `dataset`. It may be empty. */
            inputs: components["schemas"]["Input"][];
            /**
             * @description Uploads expire this long after they were added: a whole number and `s`, `m`, `h` or `d`.
             * @example 30d
             */
            maxAge?: string;
        };
        /**
         * @example {
         *       "maxAge": "30d"
         *     }
         */
        DatasetChange: {
            /**
             * @description Uploads expire this long after they were added: a whole number and `s`, `m`, `h` or `d`. With `null`, none does.
             * @example 30d
             */
            maxAge: string | null;
        };
        /**
         * @example {
         *       "name": "logs",
         *       "etag": "\"c81e0b6f42d97a35e0f1b8c47d2a9635\"",
         *       "inputs": 64,
         *       "bytes": 4294967296,
         *       "residentBytes": 805306368
         *     }
         */
        Dataset: {
            name: string;
            /** @description The scope that it belongs to, if any. */
            scope?: string;
            /** @description For `If-Match`. It differs after every change. */
            etag: string;
            /**
             * Format: int64
             * @description Files and archive members, when it was last changed or scanned.
             */
            inputs: number;
            /**
             * Format: int64
             * @description Their size, unpacked.
             */
            bytes: number;
            /**
             * Format: int64
             * @description How much of it is on the device now.
             */
            residentBytes: number;
            /** @description Uploads expire this long after they were added: a whole number and `s`, `m`, `h` or `d`. */
            maxAge?: string;
        };
        /**
         * @example {
         *       "name": "logs",
         *       "etag": "\"c81e0b6f42d97a35e0f1b8c47d2a9635\"",
         *       "inputs": 64,
         *       "bytes": 4294967296,
         *       "residentBytes": 805306368,
         *       "removed": 2
         *     }
         */
        DatasetRemoval: {
            name: string;
            /** @description The scope that it belongs to, if any. */
            scope?: string;
            /** @description For `If-Match`. It differs after every change. */
            etag: string;
            /**
             * Format: int64
             * @description Files and archive members, when it was last changed or scanned.
             */
            inputs: number;
            /**
             * Format: int64
             * @description Their size, unpacked.
             */
            bytes: number;
            /**
             * Format: int64
             * @description How much of it is on the device now.
             */
            residentBytes: number;
            /** @description Uploads expire this long after they were added: a whole number and `s`, `m`, `h` or `d`. */
            maxAge?: string;
            /**
             * Format: int64
             * @description How many of the listed inputs went.
             */
            removed: number;
        };
        /**
         * @example {
         *       "datasets": [
         *         {
         *           "name": "logs",
         *           "etag": "\"c81e0b6f42d97a35e0f1b8c47d2a9635\"",
         *           "inputs": 64,
         *           "bytes": 4294967296,
         *           "residentBytes": 805306368
         *         }
         *       ]
         *     }
         */
        DatasetList: {
            datasets: components["schemas"]["Dataset"][];
        };
        /**
         * @description An input as it was given: an upload, which has `bytes`, a `path` or an `s3`.
         * @example {
         *       "name": "web/2026-05-01.log.gz",
         *       "addedAt": "2026-05-02T00:05:00.000Z",
         *       "bytes": 52428800
         *     }
         */
        DatasetInput: {
            name: string;
            /** Format: date-time */
            addedAt: string;
            /**
             * Format: int64
             * @description Its size, before unpacking.
             */
            bytes?: number;
            /** @description Of those bytes, unless an earlier release stored them. */
            sha256?: string;
            path?: string;
            s3?: string;
        };
        /**
         * @example {
         *       "inputs": [
         *         {
         *           "name": "web/2026-05-01.log.gz",
         *           "addedAt": "2026-05-02T00:05:00.000Z",
         *           "bytes": 52428800
         *         }
         *       ],
         *       "total": 1
         *     }
         */
        DatasetInputList: {
            inputs: components["schemas"]["DatasetInput"][];
            /**
             * Format: int64
             * @description How many there are on all pages.
             */
            total: number;
        };
        /**
         * @example {
         *       "replace": "mask",
         *       "keepLast": 4
         *     }
         */
        Replacement: {
            /**
             * @description By default `label`, the rule's id in brackets. `mask` is a `*` for each character, and `token` a label with a keyed hash.
             * @enum {string}
             */
            replace?: "label" | "mask" | "remove" | "token";
            /**
             * Format: int64
             * @description How many characters a `mask` leaves at the end.
             */
            keepLast?: number;
        };
        /**
         * @description A scan's options, and how to replace. `countOnly`, `countByInput`, `revealSecret`, `maxHitsPerRule`, `inlineAllow` and `inlineAllowSecrets` do not apply.
         * @example {
         *       "replaceByRule": {
         *         "payment-card": {
         *           "replace": "mask",
         *           "keepLast": 4
         *         }
         *       }
         *     }
         */
        RedactOptions: {
            /** @description Add the matched `text` and its `lineText` to each hit. */
            reveal?: boolean;
            /**
             * Format: int64
             * @description With `reveal`, add this many lines `before` and `after`.
             */
            context?: number;
            /** @description Add `secretText` and `hiddenHashes`, for a program that compares secrets. Both give the secret away. */
            revealSecret?: boolean;
            /** @description Give only the summary. */
            countOnly?: boolean;
            /** @description Add `hitsByInput` to the summary. */
            countByInput?: boolean;
            /**
             * Format: int64
             * @description Report only each rule's first so many hits. Counts stay exact.
             */
            maxHitsPerRule?: number;
            /**
             * Format: int64
             * @description A deadline for the scan.
             */
            timeoutMs?: number;
            /**
             * @description By default `normal`.
             * @enum {string}
             */
            priority?: "low" | "normal" | "high";
            /** @description By default all for `secrets`, `pii` and gitleaks rules, and `bom` and `archive` for others, with `percent` and `address` for indicators. `[]` scans the bytes as they are. */
            decode?: ("bom" | "archive" | "base64" | "hex" | "percent" | "escape" | "wide" | "address" | "fullwidth")[];
            /** @description Fingerprints to suppress: a baseline. */
            ignore?: string[];
            /** @description Suppress hits on a line with `gitleaks:allow` or `hitstream:allow`. */
            inlineAllow?: boolean;
            /** @description Like `inlineAllow`, but not for indicators, nor for rules with the tag `pii`. */
            inlineAllowSecrets?: boolean;
            /** @description The commit that the inputs are from, for hits and for allowlists' `commits`. */
            commit?: string;
            /**
             * @description By default `label`, the rule's id in brackets. `mask` is a `*` for each character, and `token` a label with a keyed hash.
             * @enum {string}
             */
            replace?: "label" | "mask" | "remove" | "token";
            /**
             * Format: int64
             * @description How many characters a `mask` leaves at the end.
             */
            keepLast?: number;
            /** @description By rule id. */
            replaceByRule?: {
                [key: string]: components["schemas"]["Replacement"];
            };
            /** @description For `token`. By default that of `--redact-key`. */
            key?: string;
            /**
             * @description The format to keep valid. By default an input's type, name or first lines tell.
             * @enum {string}
             */
            format?: "text" | "json" | "csv" | "xml";
        };
        /**
         * @description The body of a scan, with further options.
         * @example {
         *       "ruleset": "pii",
         *       "inputs": [
         *         {
         *           "text": "Write to ann@corp.test."
         *         }
         *       ]
         *     }
         */
        RedactRequest: {
            /** @description The name of a rule set, or several with commas. */
            ruleset?: string;
            rules?: components["schemas"]["Rule"][];
            /** @description Sets whose rules it has too, as they are when a scan starts. */
            extends?: string[];
            /** @description Which rules of `extends` to leave out. */
            omit?: {
                /** @description Rules with one of these ids. */
                ids?: string[];
                /** @description Rules with one of these tags. */
                tags?: string[];
            };
            /** @description Scans without a `decode` option undo all layers for these rules, or only `percent` and `address`. */
            decodesLayers?: boolean | "percent";
            /** @description Allowlists for every rule, also those of `extends`. */
            allow?: components["schemas"]["Allowlist"][];
            /**
             * @description Read `rules` as gitleaks does: line feeds are trimmed from a match, the secret is the first group that is not empty, and a rule with `generic` in its id gives way to a hit on its line that holds its secret. With the tag `fallback`, it gives way to any that overlaps. A fallback with `cell` or `tail` takes the rest of its unquoted value. Among those of its severity a `cell` wins, and a `tail` only adds to a redaction what they leave. With `whole`, a rule that has a generic one as `required` gives way wherever that does.
             * @enum {string}
             */
            dialect?: "gitleaks";
            inputs: components["schemas"]["Input"][];
            options?: components["schemas"]["RedactOptions"];
            hints?: components["schemas"]["Hints"];
        };
        /**
         * @example {
         *       "name": "input-0",
         *       "inputIndex": 0,
         *       "text": "Nothing to hide.",
         *       "hits": []
         *     }
         */
        RedactedInput: {
            name: string;
            /**
             * Format: int64
             * @description Its place in the request. The files of a folder share one.
             */
            inputIndex: number;
            /** @description For an input that came as `text`. */
            text?: string;
            /** @description For any other. */
            base64?: string;
            /** @description A scan's hits. Their offsets are those of the input as it came. */
            hits: components["schemas"]["Hit"][];
        };
        /**
         * @example {
         *       "inputs": [
         *         {
         *           "name": "input-0",
         *           "inputIndex": 0,
         *           "text": "Nothing to hide.",
         *           "hits": []
         *         }
         *       ],
         *       "summary": {
         *         "status": "complete",
         *         "inputs": 1,
         *         "bytes": 17,
         *         "hits": 1,
         *         "hitsByRule": {
         *           "token": 1
         *         },
         *         "suppressed": 0,
         *         "skipped": [],
         *         "truncatedRules": [],
         *         "ruleset": "tokens",
         *         "telemetry": {
         *           "backend": "gpu",
         *           "batches": 1,
         *           "ms": 1.2,
         *           "frontier": 1,
         *           "survivors": 1,
         *           "requeues": 0,
         *           "stages": {
         *             "queued": 0.1,
         *             "read": 0.02,
         *             "upload": 0.01,
         *             "device": 0.4,
         *             "resolve": 0.1
         *           },
         *           "busyMs": {
         *             "list": 0.01,
         *             "read": 0.02,
         *             "upload": 0.01,
         *             "device": 0.4,
         *             "resolve": 0.1,
         *             "render": 0.2
         *           },
         *           "slowestStage": "device"
         *         }
         *       }
         *     }
         */
        RedactResult: {
            inputs: components["schemas"]["RedactedInput"][];
            summary: components["schemas"]["Summary"];
        };
        /**
         * @description What the launch policy is told. A field is 0 by default unless it says otherwise.
         * @example {
         *       "workerGroups": 512,
         *       "frontierDensityBps": 200,
         *       "deviceMemoryBudgetBytes": 268435456
         *     }
         */
        DispatchConfig: {
            /**
             * Format: int64
             * @description The most lanes in a workgroup. Default: 64.
             */
            workgroupSizeX?: number;
            /**
             * Format: int64
             * @description The workgroups wanted. 0 derives them from the limits.
             */
            workerGroups?: number;
            /**
             * Format: int64
             * @description Result slots. 0 derives them from the queue. Default: 65536.
             */
            hitCapacity?: number;
            /**
             * Format: int64
             * @description Has no effect on the recommendation. Default: 30000.
             */
            timeoutMs?: number;
            /**
             * Format: int64
             * @description The rule set's states. 0 is unknown.
             */
            graphNodeCount?: number;
            /**
             * Format: int64
             * @description The rule set's transitions. Fusing needs 65,536.
             */
            graphEdgeCount?: number;
            /**
             * Format: int64
             * @description The active share of the graph, of 10,000. 0 infers it from the queue.
             */
            frontierDensityBps?: number;
            /**
             * Format: int64
             * @description The used share of memory, of 10,000. 0 infers it from the budget.
             */
            memoryPressureBps?: number;
            /**
             * Format: int64
             * @description Device memory that is already in use.
             */
            residentDeviceBytes?: number;
            /**
             * Format: int64
             * @description The ceiling on device memory. 0 is none.
             */
            deviceMemoryBudgetBytes?: number;
            /**
             * Format: int64
             * @description Hot rules. They are promoted from 8 up.
             */
            hotOpcodeCount?: number;
            /**
             * Format: int64
             * @description Hot ranges of data. They are promoted from 4 up.
             */
            hotWindowCount?: number;
            /**
             * Format: int64
             * @description Work that had to run again. Any saturates the queue and turns ageing on.
             */
            requeueCount?: number;
            /**
             * Format: int64
             * @description The age of the work that has waited longest. Ageing is on from 32 up.
             */
            maxPriorityAge?: number;
        };
        /**
         * @description As in WebGPU.
         * @example {
         *       "maxComputeWorkgroupsPerDimension": 65535,
         *       "maxComputeInvocationsPerWorkgroup": 256
         *     }
         */
        DeviceLimits: {
            /**
             * Format: int64
             * @description The most workgroups along one side of a dispatch.
             */
            maxComputeWorkgroupsPerDimension: number;
            /**
             * Format: int64
             * @description The most lanes in a workgroup.
             */
            maxComputeInvocationsPerWorkgroup: number;
        };
        /**
         * @description Without `limits`, those of the service's device apply.
         * @example {
         *       "config": {
         *         "workerGroups": 512,
         *         "frontierDensityBps": 200,
         *         "deviceMemoryBudgetBytes": 268435456
         *       },
         *       "limits": {
         *         "maxComputeWorkgroupsPerDimension": 65535,
         *         "maxComputeInvocationsPerWorkgroup": 256
         *       },
         *       "queueLen": 10000
         *     }
         */
        PlanRequest: {
            config?: components["schemas"]["DispatchConfig"];
            limits?: components["schemas"]["DeviceLimits"];
            /**
             * Format: int64
             * @description The items of work that wait.
             */
            queueLen: number;
            /**
             * @description It is kept until a signal is 250 bps past a threshold.
             * @enum {string}
             */
            previousTopology?: "empty" | "sparse_frontier" | "hybrid_frontier" | "dense_frontier" | "fused_dense" | "memory_constrained";
        };
        /**
         * @example {
         *       "geometry": {
         *         "workgroupSizeX": 64,
         *         "slotCount": 10048,
         *         "dispatchGrid": [
         *           157,
         *           1,
         *           1
         *         ]
         *       },
         *       "workerGroups": 204,
         *       "hitCapacity": 65536,
         *       "pressure": "light",
         *       "executionMode": "jit",
         *       "topology": "sparse_frontier",
         *       "promoteHotOpcodes": false,
         *       "promoteHotWindows": false,
         *       "agePriorityWork": false,
         *       "estimatedPeakDeviceBytes": 1048600,
         *       "deviceMemoryBudgetBytes": 268435456
         *     }
         */
        Recommendation: {
            geometry: {
                /**
                 * Format: int64
                 * @description Lanes in a workgroup. It is not checked against the device's limit.
                 */
                workgroupSizeX: number;
                /**
                 * Format: int64
                 * @description The queue length, rounded up to whole workgroups.
                 */
                slotCount: number;
                /** @description Workgroups along x, y and z. */
                dispatchGrid: number[];
            };
            /** Format: int64 */
            workerGroups: number;
            /** Format: int64 */
            hitCapacity: number;
            /**
             * @description The queue against the lanes launched.
             * @enum {string}
             */
            pressure: "empty" | "light" | "balanced" | "saturated";
            /** @enum {string} */
            executionMode: "interpreter" | "jit";
            /** @enum {string} */
            topology: "empty" | "sparse_frontier" | "hybrid_frontier" | "dense_frontier" | "fused_dense" | "memory_constrained";
            promoteHotOpcodes: boolean;
            promoteHotWindows: boolean;
            agePriorityWork: boolean;
            /**
             * Format: int64
             * @description What is resident, 24 bytes of queue state and 16 a hit slot.
             */
            estimatedPeakDeviceBytes: number;
            /**
             * Format: int64
             * @description 0 is none.
             */
            deviceMemoryBudgetBytes: number;
        };
        /**
         * @example {
         *       "recommendation": {
         *         "geometry": {
         *           "workgroupSizeX": 64,
         *           "slotCount": 10048,
         *           "dispatchGrid": [
         *             157,
         *             1,
         *             1
         *           ]
         *         },
         *         "workerGroups": 204,
         *         "hitCapacity": 65536,
         *         "pressure": "light",
         *         "executionMode": "jit",
         *         "topology": "sparse_frontier",
         *         "promoteHotOpcodes": false,
         *         "promoteHotWindows": false,
         *         "agePriorityWork": false,
         *         "estimatedPeakDeviceBytes": 1048600,
         *         "deviceMemoryBudgetBytes": 268435456
         *       }
         *     }
         */
        PlanResult: {
            recommendation: components["schemas"]["Recommendation"];
        };
        /**
         * @description What bounds the speed of one batch on a GPU, or on one thread of the CPU. Ceilings are in MiB a second, and a GB is 10^9 bytes.
         * @example {
         *       "contractId": "roofline-model-v1",
         *       "bandwidthGbS": 2700,
         *       "computeGflops": 20000,
         *       "uploadGbS": 5.8,
         *       "opsPerByte": 16,
         *       "bwCeiling": 2574920.654296875,
         *       "computeCeiling": 1192092.8955078125,
         *       "uploadCeiling": 5531.311035156249,
         *       "throughputCeiling": 5531.311035156249,
         *       "bottleneck": "upload"
         *     }
         */
        Roofline: {
            contractId: string;
            /** @description Reading the device's memory, as measured. */
            bandwidthGbS: number;
            /** @description Billions of operations on 32-bit integers a second, as measured. */
            computeGflops: number;
            /** @description Copying bytes into the device's memory, as measured. */
            uploadGbS: number;
            /** @description The fewest operations that scanning a byte takes. */
            opsPerByte: number;
            bwCeiling: number;
            computeCeiling: number;
            uploadCeiling: number;
            /** @description The lowest of the three. For a batch that needs no upload, the lower of the other two. */
            throughputCeiling: number;
            /**
             * @description Which ceiling that is. A summary's `slowestStage` says what held a scan up.
             * @enum {string}
             */
            bottleneck: "bandwidth" | "compute" | "upload";
        };
        /**
         * @example {
         *       "name": "nvidia-h100-80gb-hbm3",
         *       "backend": "gpu",
         *       "software": false,
         *       "workers": 12,
         *       "limits": {
         *         "maxComputeWorkgroupsPerDimension": 65535,
         *         "maxComputeInvocationsPerWorkgroup": 256
         *       },
         *       "memory": {
         *         "budget": 1073741824,
         *         "used": 41943040,
         *         "peak": 524288000
         *       },
         *       "roofline": {
         *         "contractId": "roofline-model-v1",
         *         "bandwidthGbS": 2700,
         *         "computeGflops": 20000,
         *         "uploadGbS": 5.8,
         *         "opsPerByte": 4,
         *         "bwCeiling": 2574920.654296875,
         *         "computeCeiling": 4768371.58203125,
         *         "uploadCeiling": 5531.311035156249,
         *         "throughputCeiling": 5531.311035156249,
         *         "bottleneck": "upload"
         *       }
         *     }
         */
        Device: {
            name: string;
            /** @enum {string} */
            backend: "gpu" | "cpu";
            /** @description The adapter emulates a GPU. */
            software: boolean;
            /** Format: int64 */
            workers: number;
            limits: {
                /** Format: int64 */
                maxComputeWorkgroupsPerDimension: number;
                /** Format: int64 */
                maxComputeInvocationsPerWorkgroup: number;
            };
            /** @description Bytes of buffers, over all its workers. All 0 for the CPU. */
            memory: {
                /** Format: int64 */
                budget: number;
                /** Format: int64 */
                used: number;
                /** Format: int64 */
                peak: number;
            };
            roofline: components["schemas"]["Roofline"];
        };
        /**
         * @example {
         *       "devices": [
         *         {
         *           "name": "nvidia-h100-80gb-hbm3",
         *           "backend": "gpu",
         *           "software": false,
         *           "workers": 12,
         *           "limits": {
         *             "maxComputeWorkgroupsPerDimension": 65535,
         *             "maxComputeInvocationsPerWorkgroup": 256
         *           },
         *           "memory": {
         *             "budget": 1073741824,
         *             "used": 41943040,
         *             "peak": 524288000
         *           },
         *           "roofline": {
         *             "contractId": "roofline-model-v1",
         *             "bandwidthGbS": 2700,
         *             "computeGflops": 20000,
         *             "uploadGbS": 5.8,
         *             "opsPerByte": 4,
         *             "bwCeiling": 2574920.654296875,
         *             "computeCeiling": 4768371.58203125,
         *             "uploadCeiling": 5531.311035156249,
         *             "throughputCeiling": 5531.311035156249,
         *             "bottleneck": "upload"
         *           }
         *         }
         *       ]
         *     }
         */
        DeviceList: {
            devices: components["schemas"]["Device"][];
        };
        /**
         * @description Added up over workers.
         * @example {
         *       "key": "5d41402abc4b2a76b9719d911017c5925d41402abc4b2a76b9719d911017c592",
         *       "id": "sparse_frontier/32/interpreter",
         *       "level": "basic",
         *       "useCount": 3,
         *       "runs": 2,
         *       "compileMs": 48,
         *       "totalMs": 3,
         *       "meanMs": 1.5,
         *       "minMs": 1.2,
         *       "maxMs": 1.8,
         *       "memoryBandwidth": 11.2,
         *       "computeUtilization": 0.013
         *     }
         */
        Kernel: {
            /** @description A hash of its source and options. */
            key: string;
            /** @description Its topology, workgroup size and mode. */
            id: string;
            /** @enum {string} */
            level: "none" | "basic" | "moderate" | "aggressive";
            /** Format: int64 */
            useCount: number;
            /** Format: int64 */
            runs: number;
            compileMs: number;
            totalMs: number;
            meanMs: number;
            minMs: number;
            maxMs: number;
            /** @description GB of input a second, smoothed. */
            memoryBandwidth: number;
            /** @description From 0 to 1, smoothed. */
            computeUtilization: number;
        };
        /**
         * @example {
         *       "stats": {
         *         "cacheHits": 2,
         *         "cacheMisses": 1,
         *         "kernelsCompiled": 1,
         *         "totalCompilationTime": 48
         *       },
         *       "kernels": [
         *         {
         *           "key": "5d41402abc4b2a76b9719d911017c5925d41402abc4b2a76b9719d911017c592",
         *           "id": "sparse_frontier/32/interpreter",
         *           "level": "basic",
         *           "useCount": 3,
         *           "runs": 2,
         *           "compileMs": 48,
         *           "totalMs": 3,
         *           "meanMs": 1.5,
         *           "minMs": 1.2,
         *           "maxMs": 1.8,
         *           "memoryBandwidth": 11.2,
         *           "computeUtilization": 0.013
         *         }
         *       ],
         *       "hot": [],
         *       "recompile": [],
         *       "cold": []
         *     }
         */
        KernelCache: {
            stats: {
                /** Format: int64 */
                cacheHits: number;
                /** Format: int64 */
                cacheMisses: number;
                /** Format: int64 */
                kernelsCompiled: number;
                /** @description In milliseconds. */
                totalCompilationTime: number;
            };
            kernels: components["schemas"]["Kernel"][];
            /** @description The digests of rule sets that ran at least 10 of the last 100 batches. */
            hot: string[];
            /** @description The digests of rule sets that are hot, and whose specialised kernel has yet to be timed. */
            recompile: string[];
            /** @description The digests of rule sets that have been idle for five minutes, and are about to be dropped from the device. */
            cold: string[];
        };
        /**
         * @example {
         *       "seq": 1,
         *       "type": "hit",
         *       "ruleId": "token",
         *       "input": "config.env",
         *       "inputIndex": 0,
         *       "start": 4,
         *       "end": 16,
         *       "line": 1,
         *       "column": 5,
         *       "endLine": 1,
         *       "endColumn": 17,
         *       "fingerprint": "76b3e9110d3792790000000100000005",
         *       "preview": "tok"
         *     }
         */
        HitEvent: {
            /**
             * Format: int64
             * @description Rises, and may have gaps.
             */
            seq: number;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "hit";
            ruleId: string;
            /** @description The input's name. */
            input: string;
            /**
             * Format: int64
             * @description The input's place in the request, from 0.
             */
            inputIndex: number;
            /**
             * Format: int64
             * @description A byte offset.
             */
            start: number;
            /**
             * Format: int64
             * @description A byte offset, exclusive.
             */
            end: number;
            /**
             * Format: int64
             * @description From 1. A line feed ends a line.
             */
            line: number;
            /**
             * Format: int64
             * @description From 1, in code points. An invalid byte is one, and a byte order mark none.
             */
            column: number;
            /** Format: int64 */
            endLine: number;
            /** Format: int64 */
            endColumn: number;
            /** @description 32 hex digits: a hash of the rule, the input and the secret. For a secret that could be guessed, its line, column, length and preview take its place, unless the service has a fingerprint key. */
            fingerprint: string;
            /** @description The fingerprints of `generic` hits that gave way to this one and, for a decoded hit, of the same secret undecoded. They suppress it too. */
            replaces?: string[];
            /** @description The same for one secret under any rule and in any input. A secret that could be guessed has one only if the service has a fingerprint key. */
            secretId?: string;
            /** @description The start of the secret: at most 4 characters, and at most a quarter of it. Of a weak password, one. */
            preview: string;
            /** @description The rule's set, if the scan names several. */
            ruleset?: string;
            secret?: components["schemas"]["Span"];
            decoded?: components["schemas"]["Decoded"];
            /** @description The scan's `commit` option. */
            commit?: string;
            /** @description In a report of `hitstream scan --git`: the commit's author, as `name <address>`. */
            author?: string;
            /**
             * Format: date-time
             * @description Likewise, when the commit was written.
             */
            date?: string;
            /** @description Likewise, whether the secret is still anywhere in `HEAD`, if that is known. */
            inHead?: boolean;
            /** @description The key or column that the secret stands under. It is left out if the name may be a secret itself. */
            field?: string;
            /** @enum {string} */
            severity?: "info" | "low" | "medium" | "high" | "critical";
            /** @description A rule's own fields, such as a feed's other columns. They come back with each hit. */
            metadata?: {
                [key: string]: string;
            };
            /** @description With `reveal`. Invalid bytes become U+FFFD. */
            text?: string;
            /** @description The match is longer than `--max-reveal`. */
            textTruncated?: boolean;
            /** @description With `reveal`: its line, at most 4 KiB around the match. */
            lineText?: string;
            /** @description With `reveal` and `context`: the lines before. */
            before?: string[];
            /** @description Likewise, the lines after. */
            after?: string[];
            /** @description With `revealSecret`: the decoded secret, cut at `--max-reveal`. */
            secretText?: string;
            /** @description With `revealSecret`: the hashes that fingerprints of places stand in for. They suppress the hit too. */
            hiddenHashes?: string[];
        };
        /**
         * @example {
         *       "seq": 1,
         *       "type": "skip",
         *       "input": "logs/old",
         *       "code": "unreadable",
         *       "message": "It cannot be read (EACCES: permission denied)."
         *     }
         */
        SkipEvent: {
            /**
             * Format: int64
             * @description Rises, and may have gaps.
             */
            seq: number;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "skip";
            input: string;
            /** @enum {string} */
            code: "unreadable" | "encrypted" | "damaged" | "unsupported" | "limit";
            message: string;
        };
        /**
         * @example {
         *       "seq": 1,
         *       "type": "telemetry",
         *       "batchId": 7,
         *       "backend": "gpu",
         *       "device": "nvidia-h100-80gb-hbm3",
         *       "jobs": 1,
         *       "bytes": 4096,
         *       "frontier": 1,
         *       "survivors": 1,
         *       "requeues": 0,
         *       "request": {
         *         "config": {
         *           "workgroupSizeX": 32,
         *           "workerGroups": 64,
         *           "hitCapacity": 1024,
         *           "frontierDensityBps": 1
         *         },
         *         "limits": {
         *           "maxComputeWorkgroupsPerDimension": 65535,
         *           "maxComputeInvocationsPerWorkgroup": 256
         *         },
         *         "queueLen": 1
         *       },
         *       "recommendation": {
         *         "geometry": {
         *           "workgroupSizeX": 32,
         *           "slotCount": 32,
         *           "dispatchGrid": [
         *             1,
         *             1,
         *             1
         *           ]
         *         },
         *         "workerGroups": 32,
         *         "hitCapacity": 1024,
         *         "pressure": "light",
         *         "executionMode": "interpreter",
         *         "topology": "sparse_frontier",
         *         "promoteHotOpcodes": false,
         *         "promoteHotWindows": false,
         *         "agePriorityWork": false,
         *         "estimatedPeakDeviceBytes": 16408,
         *         "deviceMemoryBudgetBytes": 0
         *       },
         *       "launched": {
         *         "topology": "sparse_frontier",
         *         "executionMode": "interpreter",
         *         "workgroupSizeX": 32,
         *         "workerGroups": 32,
         *         "hitCapacity": 1024
         *       },
         *       "ms": {
         *         "queued": 0.1,
         *         "read": 0.02,
         *         "upload": 0.01,
         *         "device": 0.4,
         *         "resolve": 0.1
         *       },
         *       "roofline": {
         *         "contractId": "roofline-model-v1",
         *         "bandwidthGbS": 2700,
         *         "computeGflops": 20000,
         *         "uploadGbS": 5.8,
         *         "opsPerByte": 4,
         *         "bwCeiling": 2574920.654296875,
         *         "computeCeiling": 4768371.58203125,
         *         "uploadCeiling": 5531.311035156249,
         *         "throughputCeiling": 5531.311035156249,
         *         "bottleneck": "upload",
         *         "achieved": 9.5
         *       }
         *     }
         */
        TelemetryEvent: {
            /**
             * Format: int64
             * @description Rises, and may have gaps.
             */
            seq: number;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "telemetry";
            /** Format: int64 */
            batchId: number;
            /** @enum {string} */
            backend: "gpu" | "cpu";
            device: string;
            /**
             * Format: int64
             * @description How many scans shared the batch. The other figures are for all of them.
             */
            jobs: number;
            /** Format: int64 */
            bytes: number;
            /** Format: int64 */
            frontier: number;
            /** Format: int64 */
            survivors: number;
            /**
             * Format: int64
             * @description How often work had to run again before this batch succeeded.
             */
            requeues: number;
            request: components["schemas"]["PlanRequest"];
            recommendation: components["schemas"]["Recommendation"];
            launched: {
                /** @enum {string} */
                topology: "empty" | "sparse_frontier" | "hybrid_frontier" | "dense_frontier" | "fused_dense" | "memory_constrained";
                /** @enum {string} */
                executionMode: "interpreter" | "jit";
                /** Format: int64 */
                workgroupSizeX: number;
                /** Format: int64 */
                workerGroups: number;
                /** Format: int64 */
                hitCapacity: number;
            };
            ms: components["schemas"]["StageTimes"];
            roofline: {
                contractId: string;
                /** @description Reading the device's memory, as measured. */
                bandwidthGbS: number;
                /** @description Billions of operations on 32-bit integers a second, as measured. */
                computeGflops: number;
                /** @description Copying bytes into the device's memory, as measured. */
                uploadGbS: number;
                /** @description The fewest operations that scanning a byte takes. */
                opsPerByte: number;
                bwCeiling: number;
                computeCeiling: number;
                uploadCeiling: number;
                /** @description The lowest of the three. For a batch that needs no upload, the lower of the other two. */
                throughputCeiling: number;
                /**
                 * @description Which ceiling that is. A summary's `slowestStage` says what held a scan up.
                 * @enum {string}
                 */
                bottleneck: "bandwidth" | "compute" | "upload";
                /** @description This batch's MiB a second, over `upload` and `device`. */
                achieved: number;
            };
            /** @description In `/v1/telemetry`: those of the batch's jobs that the watcher may see. */
            jobIds?: string[];
            /** @description In `/v1/telemetry`: the `X-Request-Id` of those of the batch's scans and jobs that the watcher may see. */
            requestIds?: string[];
        };
        /**
         * @example {
         *       "seq": 1,
         *       "type": "summary",
         *       "status": "complete",
         *       "inputs": 1,
         *       "bytes": 17,
         *       "hits": 1,
         *       "hitsByRule": {
         *         "token": 1
         *       },
         *       "suppressed": 0,
         *       "skipped": [],
         *       "truncatedRules": [],
         *       "ruleset": "tokens",
         *       "telemetry": {
         *         "backend": "gpu",
         *         "batches": 1,
         *         "ms": 1.2,
         *         "frontier": 1,
         *         "survivors": 1,
         *         "requeues": 0,
         *         "stages": {
         *           "queued": 0.1,
         *           "read": 0.02,
         *           "upload": 0.01,
         *           "device": 0.4,
         *           "resolve": 0.1
         *         },
         *         "busyMs": {
         *           "list": 0.01,
         *           "read": 0.02,
         *           "upload": 0.01,
         *           "device": 0.4,
         *           "resolve": 0.1,
         *           "render": 0.2
         *         },
         *         "slowestStage": "device"
         *       }
         *     }
         */
        SummaryEvent: {
            /**
             * Format: int64
             * @description Rises, and may have gaps.
             */
            seq: number;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            type: "summary";
            /**
             * @description `complete` only if every byte met every rule and every hit was reported.
             * @enum {string}
             */
            status: "complete" | "partial" | "failed" | "cancelled";
            /** Format: int64 */
            inputs: number;
            /** Format: int64 */
            bytes: number;
            /**
             * Format: int64
             * @description After filters and suppression, and before caps.
             */
            hits: number;
            hitsByRule: {
                [key: string]: number;
            };
            /** @description With `countByInput`: the hits of each input that has any, by name. */
            hitsByInput?: {
                [key: string]: number;
            };
            /**
             * Format: int64
             * @description The hits that `hitsByInput` leaves out, once it has 100,000 names.
             */
            unlistedHits?: number;
            /**
             * Format: int64
             * @description By `ignore` and `inlineAllow`.
             */
            suppressed: number;
            /** @description The first 1,000 skips. Streams and jobs give every one as an event. */
            skipped: components["schemas"]["Skip"][];
            /** @description How many more skips there were, if any. */
            unlistedSkips?: number;
            /** @description How many links in folders are broken or lead out of the roots, if any. They are no skips. */
            unfollowedLinks?: number;
            /** @description The rules that lost hits to a cap. */
            truncatedRules: string[];
            /** @description Its name, or `(inline)`. */
            ruleset: string;
            telemetry: components["schemas"]["ScanTelemetry"];
            error?: components["schemas"]["Problem"];
        };
        /**
         * @description A stream without a summary is a failed scan.
         * @example {
         *       "seq": 1,
         *       "type": "hit",
         *       "ruleId": "token",
         *       "input": "config.env",
         *       "inputIndex": 0,
         *       "start": 4,
         *       "end": 16,
         *       "line": 1,
         *       "column": 5,
         *       "endLine": 1,
         *       "endColumn": 17,
         *       "fingerprint": "76b3e9110d3792790000000100000005",
         *       "preview": "tok"
         *     }
         */
        ScanEvent: components["schemas"]["HitEvent"] | components["schemas"]["SkipEvent"] | components["schemas"]["TelemetryEvent"] | components["schemas"]["SummaryEvent"];
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    getOpenApi: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OpenAPI 3.1. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        [key: string]: unknown;
                    };
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getHealth: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description It does. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getReadiness: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description It can. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Readiness"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listRuleSets: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description By name. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RuleSetList"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getRuleSet: {
        parameters: {
            query?: {
                /** @description How many rules to pass over. */
                offset?: number;
                /** @description By default 1000 rules. */
                limit?: number;
                /** @description Only rules with this text, in any case, in their id, pattern, description, severity, tags or metadata. */
                search?: string;
            };
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's set is `scope:name`.
                 * @example tokens
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The set. */
            200: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RuleSet"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such rule set (`ruleset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    putRuleSet: {
        parameters: {
            query?: {
                /** @description The body is a file. `indicators` takes lists, CSV, hosts files, STIX 2 and MISP; `gitleaks` also Betterleaks; `yaml` Nosey Parker, Titus and Kingfisher; `json` also STIX 2 and MISP. */
                format?: "json" | "gitleaks" | "yaml" | "literals" | "indicators" | "regexes";
                /** @description Match with Unicode simple case folding. */
                caseInsensitive?: boolean;
                /** @description Take each byte as a character, instead of reading UTF-8. Write high bytes as `\xNN`. */
                bytes?: boolean;
                /** @description A match may not touch a digit, `_`, an accent or a letter that has case. With `bytes`, only ASCII counts. */
                wholeWord?: boolean;
                /** @description Store the good rules, and list the others as `rejected`. */
                skipInvalid?: boolean;
            };
            header?: {
                /** @description An `etag`: make the change only if nobody has made another since it was read. */
                "if-match"?: string;
                /** @description `*`: create it, but leave one that exists as it is. */
                "if-none-match"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's set is `scope:name`.
                 * @example tokens
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RuleSetDefinition"];
                "application/octet-stream": string;
            };
        };
        responses: {
            /** @description Replaced. */
            200: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RuleSet"];
                };
            };
            /** @description Created. */
            201: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RuleSet"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such rule set (`ruleset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rule set name is reserved (`ruleset_reserved`). */
            409: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description If-Match or If-None-Match does not hold (`precondition_failed`). */
            412: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Some rules are not valid (`invalid_rules`). The rules cost too much to compile (`rules_too_costly`). */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deleteRuleSet: {
        parameters: {
            query?: never;
            header?: {
                /** @description An `etag`: make the change only if nobody has made another since it was read. */
                "if-match"?: string;
                /** @description `*`: create it, but leave one that exists as it is. */
                "if-none-match"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's set is `scope:name`.
                 * @example tokens
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Deleted. */
            204: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such rule set (`ruleset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rule set name is reserved (`ruleset_reserved`). Another rule set extends this one (`ruleset_in_use`). */
            409: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description If-Match or If-None-Match does not hold (`precondition_failed`). */
            412: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    scan: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ScanRequest"];
            };
        };
        responses: {
            /** @description The hits, in the form that `Accept` picks. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScanResult"];
                    "application/sarif+json": components["schemas"]["SarifLog"];
                    "application/x-ndjson": components["schemas"]["ScanEvent"];
                    "text/event-stream": components["schemas"]["ScanEvent"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The key's role does not allow this (`forbidden`). The path is outside the roots (`path_forbidden`). The bucket is not listed (`bucket_forbidden`). The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such rule set (`ruleset_not_found`). No such dataset (`dataset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No acceptable result format (`not_acceptable`). */
            406: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The scan passed its deadline (`timeout`). The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). The spool limit was passed (`spool_full`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The body has an unsupported type or encoding (`unsupported_media_type`). */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Some rules are not valid (`invalid_rules`). The rules cost too much to compile (`rules_too_costly`). */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    scanUpload: {
        parameters: {
            query?: {
                /** @description The input's name; by default `input-0`. */
                name?: string;
                /** @description Add the matched `text` and its `lineText` to each hit. */
                reveal?: boolean;
                /** @description With `reveal`, add this many lines `before` and `after`. */
                context?: number;
                /** @description Add `secretText` and `hiddenHashes`, for a program that compares secrets. Both give the secret away. */
                revealSecret?: boolean;
                /** @description Give only the summary. */
                countOnly?: boolean;
                /** @description Add `hitsByInput` to the summary. */
                countByInput?: boolean;
                /** @description Report only each rule's first so many hits. Counts stay exact. */
                maxHitsPerRule?: number;
                /** @description A deadline for the scan. */
                timeoutMs?: number;
                /** @description By default `normal`. */
                priority?: "low" | "normal" | "high";
                /** @description By default all for `secrets`, `pii` and gitleaks rules, and `bom` and `archive` for others, with `percent` and `address` for indicators. `[]` scans the bytes as they are. */
                decode?: ("bom" | "archive" | "base64" | "hex" | "percent" | "escape" | "wide" | "address" | "fullwidth")[];
                /** @description Fingerprints to suppress: a baseline. */
                ignore?: string[];
                /** @description Suppress hits on a line with `gitleaks:allow` or `hitstream:allow`. */
                inlineAllow?: boolean;
                /** @description Like `inlineAllow`, but not for indicators, nor for rules with the tag `pii`. */
                inlineAllowSecrets?: boolean;
                /** @description The commit that the inputs are from, for hits and for allowlists' `commits`. */
                commit?: string;
                /** @description The states of the compiled rules. */
                graphNodeCount?: number;
                /** @description Their transitions. */
                graphEdgeCount?: number;
                /** @description The active share of the graph, where 10000 is all of it. */
                frontierDensityBps?: number;
                /** @description The used share of device memory, where 10000 is all of it. */
                memoryPressureBps?: number;
                /** @description How many rules take most of the work. */
                hotOpcodeCount?: number;
                /** @description How many ranges are scanned often. */
                hotWindowCount?: number;
                /** @description How often work has run again. */
                requeueCount?: number;
                /** @description The age of the oldest waiting work. */
                maxPriorityAge?: number;
                /** @description The most lanes in a workgroup. */
                workgroupSizeX?: number;
                /** @description The workgroups wanted; 0 derives them. */
                workerGroups?: number;
                /** @description The slots in the hit ring; 0 derives them. */
                hitCapacity?: number;
                /** @description Forces the topology. */
                topology?: "sparse_frontier" | "hybrid_frontier" | "dense_frontier" | "fused_dense" | "memory_constrained";
                /** @description Forces the mode; `jit` waits for its compile. */
                executionMode?: "interpreter" | "jit";
            };
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /** @example tokens */
                ruleset: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/octet-stream": string;
                "multipart/form-data": {
                    file: string[];
                };
            };
        };
        responses: {
            /** @description The hits, in the form that `Accept` picks. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScanResult"];
                    "application/sarif+json": components["schemas"]["SarifLog"];
                    "application/x-ndjson": components["schemas"]["ScanEvent"];
                    "text/event-stream": components["schemas"]["ScanEvent"];
                };
            };
            /** @description The request is not valid (`invalid_request`). The upload ended early (`upload_cut`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such rule set (`ruleset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No acceptable result format (`not_acceptable`). */
            406: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The scan passed its deadline (`timeout`). The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). The spool limit was passed (`spool_full`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The body has an unsupported type or encoding (`unsupported_media_type`). */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    redact: {
        parameters: {
            query?: never;
            header?: {
                /** @description The key for `token`. By default that of `--redact-key`. */
                "x-redact-key"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RedactRequest"];
            };
        };
        responses: {
            /** @description Each input with its secrets replaced, and its hits. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RedactResult"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The key's role does not allow this (`forbidden`). The path is outside the roots (`path_forbidden`). The bucket is not listed (`bucket_forbidden`). The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such rule set (`ruleset_not_found`). No such dataset (`dataset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The scan passed its deadline (`timeout`). The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). The spool limit was passed (`spool_full`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The body has an unsupported type or encoding (`unsupported_media_type`). */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Some of the input could not be searched (`not_redactable`). Some rules are not valid (`invalid_rules`). The rules cost too much to compile (`rules_too_costly`). */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    redactUpload: {
        parameters: {
            query?: {
                /** @description The input's name; by default `input-0`. */
                name?: string;
                /** @description By default `label`, the rule's id in brackets. `mask` is a `*` for each character, and `token` a label with a keyed hash. */
                replace?: "label" | "mask" | "remove" | "token";
                /** @description How many characters a `mask` leaves at the end. */
                keepLast?: number;
                /** @description Such as `email-address:token` or `payment-card:mask:4`. */
                replaceByRule?: string[];
                /** @description The format to keep valid. By default an input's type, name or first lines tell. */
                format?: "text" | "json" | "csv" | "xml";
                /** @description Give only the summary. */
                countOnly?: boolean;
                /** @description Add `hitsByInput` to the summary. */
                countByInput?: boolean;
                /** @description Report only each rule's first so many hits. Counts stay exact. */
                maxHitsPerRule?: number;
                /** @description A deadline for the scan. */
                timeoutMs?: number;
                /** @description By default `normal`. */
                priority?: "low" | "normal" | "high";
                /** @description By default all for `secrets`, `pii` and gitleaks rules, and `bom` and `archive` for others, with `percent` and `address` for indicators. `[]` scans the bytes as they are. */
                decode?: ("bom" | "archive" | "base64" | "hex" | "percent" | "escape" | "wide" | "address" | "fullwidth")[];
                /** @description Fingerprints to suppress: a baseline. */
                ignore?: string[];
                /** @description Suppress hits on a line with `gitleaks:allow` or `hitstream:allow`. */
                inlineAllow?: boolean;
                /** @description Like `inlineAllow`, but not for indicators, nor for rules with the tag `pii`. */
                inlineAllowSecrets?: boolean;
                /** @description The commit that the inputs are from, for hits and for allowlists' `commits`. */
                commit?: string;
                /** @description The states of the compiled rules. */
                graphNodeCount?: number;
                /** @description Their transitions. */
                graphEdgeCount?: number;
                /** @description The active share of the graph, where 10000 is all of it. */
                frontierDensityBps?: number;
                /** @description The used share of device memory, where 10000 is all of it. */
                memoryPressureBps?: number;
                /** @description How many rules take most of the work. */
                hotOpcodeCount?: number;
                /** @description How many ranges are scanned often. */
                hotWindowCount?: number;
                /** @description How often work has run again. */
                requeueCount?: number;
                /** @description The age of the oldest waiting work. */
                maxPriorityAge?: number;
                /** @description The most lanes in a workgroup. */
                workgroupSizeX?: number;
                /** @description The workgroups wanted; 0 derives them. */
                workerGroups?: number;
                /** @description The slots in the hit ring; 0 derives them. */
                hitCapacity?: number;
                /** @description Forces the topology. */
                topology?: "sparse_frontier" | "hybrid_frontier" | "dense_frontier" | "fused_dense" | "memory_constrained";
                /** @description Forces the mode; `jit` waits for its compile. */
                executionMode?: "interpreter" | "jit";
            };
            header?: {
                /** @description The key for `token`. By default that of `--redact-key`. */
                "x-redact-key"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /** @example tokens */
                ruleset: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/octet-stream": string;
            };
        };
        responses: {
            /** @description The redacted bytes. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/octet-stream": string;
                };
            };
            /** @description The request is not valid (`invalid_request`). The upload ended early (`upload_cut`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such rule set (`ruleset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The scan passed its deadline (`timeout`). The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). The spool limit was passed (`spool_full`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The body has an unsupported type or encoding (`unsupported_media_type`). */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Some of the input could not be searched (`not_redactable`). */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listJobs: {
        parameters: {
            query?: {
                /** @description How many jobs to pass over. */
                offset?: number;
                /** @description By default 1000 jobs. */
                limit?: number;
                /** @description Any of these. */
                state?: ("queued" | "running" | "done")[];
                /** @description All of these, each as `name=value`, or as `name` for any value. */
                label?: string[];
            };
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Newest first. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["JobList"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    createJob: {
        parameters: {
            query?: never;
            header?: {
                /** @description A text of your own, such as a UUID. A repeat with the same one does nothing, and gives the first answer with `Idempotent-Replayed: true`. */
                "idempotency-key"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["JobRequest"];
            };
        };
        responses: {
            /** @description The job and its content are stored. */
            202: {
                headers: {
                    /** @description The job's path. */
                    Location?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Job"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The key's role does not allow this (`forbidden`). The path is outside the roots (`path_forbidden`). The bucket is not listed (`bucket_forbidden`). The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such rule set (`ruleset_not_found`). No such dataset (`dataset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The body has an unsupported type or encoding (`unsupported_media_type`). */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Some rules are not valid (`invalid_rules`). The rules cost too much to compile (`rules_too_costly`). The Idempotency-Key was used for another request (`idempotency_key_reused`). */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The disk cannot be written (`disk_error`). */
            507: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    createUploadJob: {
        parameters: {
            query?: {
                /** @description The input's name; by default `input-0`. */
                name?: string;
                /** @description Add the matched `text` and its `lineText` to each hit. */
                reveal?: boolean;
                /** @description With `reveal`, add this many lines `before` and `after`. */
                context?: number;
                /** @description Add `secretText` and `hiddenHashes`, for a program that compares secrets. Both give the secret away. */
                revealSecret?: boolean;
                /** @description Give only the summary. */
                countOnly?: boolean;
                /** @description Add `hitsByInput` to the summary. */
                countByInput?: boolean;
                /** @description Report only each rule's first so many hits. Counts stay exact. */
                maxHitsPerRule?: number;
                /** @description A deadline for the scan. */
                timeoutMs?: number;
                /** @description By default `normal`. */
                priority?: "low" | "normal" | "high";
                /** @description By default all for `secrets`, `pii` and gitleaks rules, and `bom` and `archive` for others, with `percent` and `address` for indicators. `[]` scans the bytes as they are. */
                decode?: ("bom" | "archive" | "base64" | "hex" | "percent" | "escape" | "wide" | "address" | "fullwidth")[];
                /** @description Fingerprints to suppress: a baseline. */
                ignore?: string[];
                /** @description Suppress hits on a line with `gitleaks:allow` or `hitstream:allow`. */
                inlineAllow?: boolean;
                /** @description Like `inlineAllow`, but not for indicators, nor for rules with the tag `pii`. */
                inlineAllowSecrets?: boolean;
                /** @description The commit that the inputs are from, for hits and for allowlists' `commits`. */
                commit?: string;
                /** @description The states of the compiled rules. */
                graphNodeCount?: number;
                /** @description Their transitions. */
                graphEdgeCount?: number;
                /** @description The active share of the graph, where 10000 is all of it. */
                frontierDensityBps?: number;
                /** @description The used share of device memory, where 10000 is all of it. */
                memoryPressureBps?: number;
                /** @description How many rules take most of the work. */
                hotOpcodeCount?: number;
                /** @description How many ranges are scanned often. */
                hotWindowCount?: number;
                /** @description How often work has run again. */
                requeueCount?: number;
                /** @description The age of the oldest waiting work. */
                maxPriorityAge?: number;
                /** @description The most lanes in a workgroup. */
                workgroupSizeX?: number;
                /** @description The workgroups wanted; 0 derives them. */
                workerGroups?: number;
                /** @description The slots in the hit ring; 0 derives them. */
                hitCapacity?: number;
                /** @description Forces the topology. */
                topology?: "sparse_frontier" | "hybrid_frontier" | "dense_frontier" | "fused_dense" | "memory_constrained";
                /** @description Forces the mode; `jit` waits for its compile. */
                executionMode?: "interpreter" | "jit";
                /** @description The job's labels, each as `name=value`. */
                label?: string[];
            };
            header?: {
                /** @description A text of your own, such as a UUID. A repeat with the same one does nothing, and gives the first answer with `Idempotent-Replayed: true`. */
                "idempotency-key"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /** @example tokens */
                ruleset: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/octet-stream": string;
                "multipart/form-data": {
                    file: string[];
                };
            };
        };
        responses: {
            /** @description The job and its content are stored. */
            202: {
                headers: {
                    /** @description The job's path. */
                    Location?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Job"];
                };
            };
            /** @description The request is not valid (`invalid_request`). The upload ended early (`upload_cut`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such rule set (`ruleset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The body has an unsupported type or encoding (`unsupported_media_type`). */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Idempotency-Key was used for another request (`idempotency_key_reused`). */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The disk cannot be written (`disk_error`). */
            507: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getJob: {
        parameters: {
            query?: {
                /**
                 * @description Answer when the job is done, or after this long: at most `10m`. A bare number is seconds.
                 * @example 30s
                 */
                wait?: string;
            };
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /** @description The id that the job was accepted with. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The job. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Job"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such job (`job_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deleteJob: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /** @description The id that the job was accepted with. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Deleted. */
            204: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such job (`job_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getJobHits: {
        parameters: {
            query?: {
                /** @description Begin after this `seq`: the last of a stream, or the `next` of a page. */
                after?: number;
                /** @description Give JSON in pages of at most so many hits. */
                limit?: number;
            };
            header?: {
                /** @description Like `after`, which it overrides. */
                "last-event-id"?: number;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /** @description The id that the job was accepted with. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The hits, in the form that `Accept` picks. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScanResult"];
                    "application/sarif+json": components["schemas"]["SarifLog"];
                    "application/x-ndjson": components["schemas"]["ScanEvent"];
                    "text/event-stream": components["schemas"]["ScanEvent"];
                };
            };
            /** @description Server-sent events were resumed after the summary. */
            204: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such job (`job_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No acceptable result format (`not_acceptable`). */
            406: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    cancelJob: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /** @description The id that the job was accepted with. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The job, now done. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Job"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such job (`job_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listDatasets: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description By name. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DatasetList"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getDataset: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's dataset is `scope:name`.
                 * @example logs
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The dataset. */
            200: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dataset"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such dataset (`dataset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    putDataset: {
        parameters: {
            query?: never;
            header?: {
                /** @description An `etag`: make the change only if nobody has made another since it was read. */
                "if-match"?: string;
                /** @description `*`: create it, but leave one that exists as it is. */
                "if-none-match"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's dataset is `scope:name`.
                 * @example logs
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["DatasetDefinition"];
            };
        };
        responses: {
            /** @description Replaced. */
            200: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dataset"];
                };
            };
            /** @description Created. */
            201: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dataset"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The path is outside the roots (`path_forbidden`). The bucket is not listed (`bucket_forbidden`). The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description If-Match or If-None-Match does not hold (`precondition_failed`). */
            412: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The body has an unsupported type or encoding (`unsupported_media_type`). */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The disk cannot be written (`disk_error`). */
            507: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    deleteDataset: {
        parameters: {
            query?: never;
            header?: {
                /** @description An `etag`: make the change only if nobody has made another since it was read. */
                "if-match"?: string;
                /** @description `*`: create it, but leave one that exists as it is. */
                "if-none-match"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's dataset is `scope:name`.
                 * @example logs
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Deleted. */
            204: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such dataset (`dataset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description If-Match or If-None-Match does not hold (`precondition_failed`). */
            412: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    updateDataset: {
        parameters: {
            query?: never;
            header?: {
                /** @description An `etag`: make the change only if nobody has made another since it was read. */
                "if-match"?: string;
                /** @description `*`: create it, but leave one that exists as it is. */
                "if-none-match"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's dataset is `scope:name`.
                 * @example logs
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["DatasetChange"];
            };
        };
        responses: {
            /** @description Changed. */
            200: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dataset"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such dataset (`dataset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description If-Match or If-None-Match does not hold (`precondition_failed`). */
            412: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The body has an unsupported type or encoding (`unsupported_media_type`). */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The disk cannot be written (`disk_error`). */
            507: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listDatasetInputs: {
        parameters: {
            query?: {
                /** @description Only inputs with exactly this name. */
                name?: string;
                /** @description Only inputs whose names begin with this. */
                prefix?: string;
                /** @description Only inputs that were added then or later: an RFC 3339 time, a day in UTC, or an age such as `12h` or `30d`. */
                addedSince?: string;
                /** @description Only inputs that were added earlier: an RFC 3339 time, a day in UTC, or an age such as `12h` or `30d`. */
                addedBefore?: string;
                /** @description How many inputs to pass over. */
                offset?: number;
                /** @description By default 1000 inputs. */
                limit?: number;
            };
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's dataset is `scope:name`.
                 * @example logs
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Oldest first. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DatasetInputList"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such dataset (`dataset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    addDatasetInputs: {
        parameters: {
            query?: {
                /** @description The input's name; by default `input-N`, by its place. */
                name?: string;
            };
            header?: {
                /** @description An `etag`: make the change only if nobody has made another since it was read. */
                "if-match"?: string;
                /** @description `*`: create it, but leave one that exists as it is. */
                "if-none-match"?: string;
                /** @description A text of your own, such as a UUID. A repeat with the same one does nothing, and gives the first answer with `Idempotent-Replayed: true`. */
                "idempotency-key"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's dataset is `scope:name`.
                 * @example logs
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/octet-stream": string;
                "multipart/form-data": {
                    file: string[];
                };
            };
        };
        responses: {
            /** @description Added. */
            200: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dataset"];
                };
            };
            /** @description Created. */
            201: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dataset"];
                };
            };
            /** @description The request is not valid (`invalid_request`). The upload ended early (`upload_cut`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description If-Match or If-None-Match does not hold (`precondition_failed`). */
            412: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The body has an unsupported type or encoding (`unsupported_media_type`). */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Idempotency-Key was used for another request (`idempotency_key_reused`). */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The disk cannot be written (`disk_error`). */
            507: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    removeDatasetInputs: {
        parameters: {
            query?: {
                /** @description Only inputs with exactly this name. */
                name?: string;
                /** @description Only inputs whose names begin with this. */
                prefix?: string;
                /** @description Only inputs that were added then or later: an RFC 3339 time, a day in UTC, or an age such as `12h` or `30d`. */
                addedSince?: string;
                /** @description Only inputs that were added earlier: an RFC 3339 time, a day in UTC, or an age such as `12h` or `30d`. */
                addedBefore?: string;
            };
            header?: {
                /** @description An `etag`: make the change only if nobody has made another since it was read. */
                "if-match"?: string;
                /** @description `*`: create it, but leave one that exists as it is. */
                "if-none-match"?: string;
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path: {
                /**
                 * @description Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's dataset is `scope:name`.
                 * @example logs
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description What is left. */
            200: {
                headers: {
                    /** @description The same as `etag`. */
                    ETag?: string;
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DatasetRemoval"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description No such dataset (`dataset_not_found`). */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description If-Match or If-None-Match does not hold (`precondition_failed`). */
            412: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The service cannot scan now (`unavailable`). */
            503: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The disk cannot be written (`disk_error`). */
            507: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    plan: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PlanRequest"];
            };
        };
        responses: {
            /** @description How the policy would launch this work. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PlanResult"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The request came too slowly (`request_timeout`). */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A limit was passed (`limit_exceeded`). */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A number is too large for the launch policy (`overflow`). A launch limit is zero (`invalid_limits`). The device memory budget is too small (`budget_exceeded`). */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Too many scans and jobs are waiting (`queue_full`). The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getCaller: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The caller. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Caller"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    listDevices: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Those in use. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DeviceList"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getKernels: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The cache as it is now. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["KernelCache"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    clearKernels: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The cache as it is now. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["KernelCache"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). The key's role does not allow this (`forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    watchTelemetry: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description One event a batch. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": components["schemas"]["TelemetryEvent"];
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getMetrics: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The text format. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "text/plain": string;
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A valid API key is needed (`unauthorized`). */
            401: {
                headers: {
                    /** @description The scheme, `Bearer`. */
                    "WWW-Authenticate"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The rate limit was passed (`rate_limited`). */
            429: {
                headers: {
                    /** @description The seconds to wait. */
                    "Retry-After"?: number;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    getConsole: {
        parameters: {
            query?: never;
            header?: {
                /** @description Logged, and sent back. Up to 200 characters, without blanks. */
                "x-request-id"?: string;
                /** @description As in W3C Trace Context. Logged. */
                traceparent?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page for trying rules and watching the device. */
            200: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "text/html": string;
                };
            };
            /** @description The request is not valid (`invalid_request`). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description The Host is not allowed (`host_forbidden`). The Origin is not allowed (`origin_forbidden`). */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description Another error */
            default: {
                headers: {
                    /** @description The request's own, or else a new one. */
                    "X-Request-Id"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
}
